// One server at a time writes PROB and keeps the schedule. $server takes or renews that lease for
// $seconds if it is free, and gives it up with 0.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
// A lease that ends over a minute from now was taken while the clock was wrong.
WITH state WHERE state.leader = $server OR NOT 0 < coalesce(state.leader_until, 0) - timestamp() <= 60000
SET state.leader = $server, state.leader_until = timestamp() + 1000 * $seconds
RETURN true AS leads
