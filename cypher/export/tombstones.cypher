// Up to $limit tombstones after the hash $after.
MATCH (tombstone:SimGraphTombstone) WHERE tombstone.id > $after
WITH tombstone.id AS id ORDER BY id LIMIT $limit
RETURN collect([id]) AS rows
