// The first statement of every write transaction: it waits here for the writer before it.
// $bulk: true when rows are written that the log will not list. Servers reload once that has ended.
// $unsettles: true when PROB can change for a reason other than a post's own shares.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
SET state.bulk_at = CASE WHEN $bulk THEN timestamp() ELSE state.bulk_at END,
    state.basis = state.basis + toInteger($unsettles)
RETURN state.seq AS seq
