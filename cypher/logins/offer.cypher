// Stores the hash of a log-in code for $seconds, and forgets the codes whose time is up.
CREATE (:SimGraphLogin {digest: $digest, expires: timestamp() / 1000 + $seconds})
WITH 1 AS once
MATCH (old:SimGraphLogin) WHERE old.expires <= timestamp() / 1000
DELETE old
