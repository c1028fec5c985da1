// $name: what the lock guards.
MERGE (:SimGraphLock {id: $name})
