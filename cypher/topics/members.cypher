// Each topic with the ids of its posts.
MATCH (topic:Topic)
RETURN topic.id AS id, topic.name AS name, [(topic)<-[:ABOUT]-(post) | post.id] AS posts
ORDER BY id
