// What an imported batch means for the state. $newest and $unsettles are as in log/append.
MATCH (state:SimGraphState {id: 0})
SET state.basis = state.basis + toInteger($unsettles),
    state.newest = CASE WHEN state.newest IS NULL OR $newest > state.newest THEN $newest ELSE state.newest END
