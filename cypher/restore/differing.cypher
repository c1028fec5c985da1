// Those of $tombstones, each a map of properties, that this database lacks or holds with other properties.
UNWIND $tombstones AS given
OPTIONAL MATCH (tombstone:SimGraphTombstone {id: given.id})
WITH given, tombstone WHERE tombstone IS NULL OR properties(tombstone) <> given
RETURN collect(given) AS tombstones
