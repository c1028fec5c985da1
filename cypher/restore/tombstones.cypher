// The properties of up to $limit tombstones of erasures, after the hash $after.
MATCH (tombstone:SimGraphTombstone) WHERE tombstone.id > $after AND tombstone.pruned IS NULL
WITH tombstone ORDER BY tombstone.id LIMIT $limit
RETURN collect(properties(tombstone)) AS tombstones
