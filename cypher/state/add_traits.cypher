// Adds the $traits that imported rows give the network. Events bring theirs through log/append.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
SET state.traits = state.traits + [trait IN $traits WHERE NOT trait IN state.traits]
