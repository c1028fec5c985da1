// Held until the transaction ends, which the death of its client also brings about.
MATCH (lock:SimGraphLock {id: $name})
SET lock.held = true
