// Adds $elapsed seconds to the steady time. It takes the wall clock's $now instead if that is within an hour,
// as after a restart, or once it has doubted that clock for $patience seconds.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
WITH state, state.steady_time + $elapsed AS counted, coalesce(state.doubted_for, 0) + $elapsed AS doubted
WITH state, counted, doubted, abs($now - counted) < 3600 OR doubted > $patience AS believes
SET state.steady_time = CASE WHEN believes THEN $now ELSE counted END,
    state.doubted_for = CASE WHEN NOT believes THEN doubted END
