// The first statement of every write transaction: it waits here for the writer before it.
// $bulk: null, or the client that writes rows which the log will not list. Servers load them at its end.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
SET state.bulk_at = CASE WHEN $bulk IS NULL THEN state.bulk_at ELSE timestamp() END,
    state.bulk_by = CASE WHEN state.bulk_by <> $bulk THEN 'several' ELSE coalesce($bulk, state.bulk_by) END
RETURN state.seq AS seq
