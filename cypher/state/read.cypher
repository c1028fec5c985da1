// The one node that holds the database's own settings and counters.
MATCH (state:SimGraphState {id: 0})
RETURN properties(state) AS state
