// Deletes up to $limit snoozes from before the time $before.
MATCH ()-[snooze:SNOOZES]->() WHERE snooze.at < $before
WITH snooze LIMIT $limit
DELETE snooze
RETURN count(*) AS deleted
