// Whether anything has ever been erased.
RETURN EXISTS { (:SimGraphTombstone) } AS any
