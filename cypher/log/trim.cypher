// Deletes, among the $limit oldest changes, those older than $seconds.
MATCH (change:SimGraphChange) WHERE change.seq > 0
WITH change ORDER BY change.seq LIMIT $limit
WITH change WHERE change.at <= timestamp() - 1000 * $seconds
DELETE change
RETURN count(*) AS deleted
