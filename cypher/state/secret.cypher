// The secret with which all servers sign cursors. The first to ask supplies it.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
SET state.secret = coalesce(state.secret, $secret)
RETURN state.secret AS secret
