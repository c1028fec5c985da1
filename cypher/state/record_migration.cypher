// $checksums: one for each migration applied so far. Another process may already be further.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
WITH state WHERE size(coalesce(state.migrations, [])) < size($checksums)
SET state.migrations = $checksums
