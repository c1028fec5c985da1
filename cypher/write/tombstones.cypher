// $rows: [the hash of an id, true if its post was only pruned or else null]
UNWIND $rows AS row
MERGE (tombstone:SimGraphTombstone {id: row[0]})
ON CREATE SET tombstone.pruned = row[1]
// Only a stream's tombstones have this, and can end when the account comes back.
REMOVE tombstone.deleted_at
