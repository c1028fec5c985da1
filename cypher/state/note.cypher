// Notes the time $newest of the latest post or share in an imported batch.
MATCH (state:SimGraphState {id: 0})
SET state.newest = CASE WHEN state.newest IS NULL OR $newest > state.newest THEN $newest ELSE state.newest END
