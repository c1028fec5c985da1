// Deletes up to $limit relationships of the topics that are not among the ids $kept.
MATCH (topic:Topic)<-[link:ABOUT|DISCUSSES]-() WHERE NOT topic.id IN $kept
WITH link LIMIT $limit
DELETE link
RETURN count(*) AS deleted
