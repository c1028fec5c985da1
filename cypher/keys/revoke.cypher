// Deletes the key called $name.
MATCH (key:SimGraphKey {id: $name})
DELETE key
RETURN true AS revoked
