// Each post's stamp holds the basis, so a new one makes every post count as changed.
MATCH (state:SimGraphState {id: 0})
SET state.basis = state.basis + 1
