// Deletes the topics that are not among the ids $kept.
MATCH (topic:Topic) WHERE NOT topic.id IN $kept
DETACH DELETE topic
