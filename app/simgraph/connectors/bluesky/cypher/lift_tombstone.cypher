// Deletes the tombstone $id, if it is of an account that Bluesky deleted by the time $micros.
MATCH (tombstone:SimGraphTombstone {id: $id}) WHERE tombstone.deleted_at <= $micros
DELETE tombstone
