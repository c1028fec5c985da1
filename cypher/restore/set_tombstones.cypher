// Stores $tombstones, each a map of all its properties.
UNWIND $tombstones AS given
MERGE (tombstone:SimGraphTombstone {id: given.id})
SET tombstone = given
