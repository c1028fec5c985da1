// Deletes up to $limit tombstones that date_tombstones dated before the time $before.
MATCH (tombstone:SimGraphTombstone) WHERE tombstone.at < $before
WITH tombstone LIMIT $limit
DELETE tombstone
RETURN count(*) AS deleted
