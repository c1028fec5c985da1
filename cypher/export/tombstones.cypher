// Up to $limit tombstones after the hash $after.
MATCH (tombstone:SimGraphTombstone) WHERE tombstone.id > $after
WITH tombstone ORDER BY tombstone.id LIMIT $limit
RETURN collect([tombstone.id, tombstone.pruned]) AS rows
