// The REST API's keys. Only a hash of each is stored.
MATCH (key:SimGraphKey)
RETURN key.id AS name, key.scope AS scope, key.digest AS digest, key.created AS created, key.expires AS expires
ORDER BY created, name
