// Takes the write lock and the next sequence number, and records a change for the servers that follow.
// Also returns which of $tombstones and $receipts exist, read under that lock.
// $newest: the latest post or share in the change, or null. $unsettles: see state/lock.
MATCH (state:SimGraphState {id: 0})
SET state.seq = state.seq + 1
SET state.basis = state.basis + toInteger($unsettles),
    state.newest = CASE WHEN state.newest IS NULL OR $newest > state.newest THEN $newest ELSE state.newest END
CREATE (:SimGraphChange {seq: state.seq, at: timestamp(), kind: $kind, body: $body})
RETURN state.epoch AS epoch, state.seq AS seq,
  COLLECT { UNWIND $tombstones AS id MATCH (:SimGraphTombstone {id: id}) RETURN id } AS erased,
  COLLECT { UNWIND $receipts AS id MATCH (r:SimGraphReceipt {id: id}) RETURN [id, r.digest] } AS repeated
