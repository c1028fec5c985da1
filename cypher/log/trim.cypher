// Deletes, among the $limit oldest changes, those older than $seconds, or as far ahead by a wrong clock.
MATCH (change:SimGraphChange) WHERE change.seq > 0
WITH change ORDER BY change.seq LIMIT $limit
WITH change WHERE abs(timestamp() - change.at) >= 1000 * $seconds
DELETE change
RETURN count(*) AS deleted
