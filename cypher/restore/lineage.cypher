// The database's epoch, and those that restores have replaced. This must work on every released format.
OPTIONAL MATCH (state:SimGraphState {id: 0})
RETURN [epoch IN coalesce(state.former_epochs, []) + [state.epoch] WHERE epoch IS NOT NULL] AS epochs
