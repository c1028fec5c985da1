// Each topic's id and name.
MATCH (topic:Topic)
RETURN topic.id AS id, topic.name AS name
