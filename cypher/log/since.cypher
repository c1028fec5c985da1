// The state, and up to $limit changes after the sequence number $seq.
MATCH (state:SimGraphState {id: 0})
WITH properties(state) AS state
RETURN state, COLLECT {
  MATCH (change:SimGraphChange) WHERE change.seq > $seq
  RETURN [change.seq, change.kind, change.body] ORDER BY change.seq LIMIT $limit
} AS changes
