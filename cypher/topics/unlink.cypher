// Deletes up to $limit relationships of topics.
MATCH (:Topic)<-[link:ABOUT|DISCUSSES]-()
WITH link LIMIT $limit
DELETE link
RETURN count(*) AS deleted
