// $rows: tombstones of posts that were never held here. Having a time, they end with the retention period.
UNWIND $rows AS id
MATCH (tombstone:SimGraphTombstone {id: id})
SET tombstone.at = $at
