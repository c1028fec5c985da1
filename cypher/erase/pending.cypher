// Whether an erasure awaits its purge.
RETURN EXISTS { (:SimGraphErased) } AS pending
