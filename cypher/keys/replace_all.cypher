// Makes $keys, as keys/list gives them, the only keys. The log-in codes go too, since they may have been spent.
CALL () { MATCH (key:SimGraphKey) DELETE key }
CALL () { MATCH (login:SimGraphLogin) DELETE login }
UNWIND $keys AS key
CREATE (:SimGraphKey {id: key.name, scope: key.scope, digest: key.digest, created: key.created, expires: key.expires})
