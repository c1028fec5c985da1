// Whether an index is still being built. Unlike db.awaitIndexes, this lets a failed one pass.
SHOW INDEXES YIELD state
WHERE state = 'POPULATING'
RETURN count(*) > 0 AS any
