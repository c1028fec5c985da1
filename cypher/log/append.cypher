// Takes the write lock and, under it, looks for any of $tombstones and $receipts. Unless it finds one, it
// takes the next sequence number and records a change for the servers that follow.
// $newest: the latest post or share in the change, or null. $invalidates_prob: see state/invalidate_prob.
// $traits: those that the change gives the network.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
WITH state,
  COLLECT { UNWIND $tombstones AS id MATCH (:SimGraphTombstone {id: id}) RETURN id } AS erased,
  COLLECT { UNWIND $receipts AS id MATCH (r:SimGraphReceipt {id: id}) RETURN [id, r.digest] } AS repeated
CALL (state, erased, repeated) {
  WITH state WHERE erased = [] AND repeated = []
  SET state.seq = state.seq + 1,
      state.basis = state.basis + toInteger($invalidates_prob),
      state.traits = state.traits + [trait IN $traits WHERE NOT trait IN state.traits],
      state.newest = CASE WHEN state.newest IS NULL OR $newest > state.newest THEN $newest ELSE state.newest END
  CREATE (:SimGraphChange {seq: state.seq, at: timestamp(), kind: $kind, body: $body})
  // The usual statements of write/ may go here, as subqueries, to save their round trips.
  %{writes}
}
RETURN state.epoch AS epoch, state.seq AS seq, erased, repeated
