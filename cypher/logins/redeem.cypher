// Spends the log-in code with the hash $code on an admin key that lasts $seconds. No row if it is spent.
MATCH (login:SimGraphLogin {digest: $code})
DELETE login
CREATE (key:SimGraphKey {id: $name, scope: 'admin', digest: $digest, created: timestamp() / 1000})
SET key.expires = key.created + $seconds
RETURN key.expires AS expires
