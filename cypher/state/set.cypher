// $values: map of properties; null removes one.
MATCH (state:SimGraphState {id: 0})
SET state += $values
