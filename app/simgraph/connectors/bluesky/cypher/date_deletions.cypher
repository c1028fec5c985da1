// $rows: [tombstone, microseconds], of accounts that Bluesky has deleted. Any other erasure removes the time.
UNWIND $rows AS row
MATCH (tombstone:SimGraphTombstone {id: row[0]})
SET tombstone.deleted_at = row[1]
