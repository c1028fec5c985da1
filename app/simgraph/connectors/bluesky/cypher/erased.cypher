// $rows: [user, tombstone]. Those who are erased, with the time of the deletion if it can end.
UNWIND $rows AS row
MATCH (tombstone:SimGraphTombstone {id: row[1]})
RETURN collect([row[0], tombstone.deleted_at]) AS users
