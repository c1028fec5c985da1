// Every topic, largest first.
MATCH (topic:Topic)
RETURN topic.id AS id, topic.name AS name, topic.terms AS terms, COUNT { (topic)<-[:ABOUT]-() } AS posts
ORDER BY posts DESC, id
