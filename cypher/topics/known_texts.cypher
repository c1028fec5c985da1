// The latest $limit posts with a story between two times, as [post, time, author, text, story].
MATCH (post:Post) WHERE $since < post.at <= $until AND post.story IS NOT NULL AND NOT post:SimGraphErased
WITH post ORDER BY post.at DESC LIMIT $limit
WITH post ORDER BY post.at, post.id
RETURN post.id, post.at, head([(post)<-[:POSTED]-(user) | user.id]), post.text, post.story
