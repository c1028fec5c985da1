// Whether there is a network, and whether anything at all would be lost by replacing the database.
RETURN EXISTS { (:User) } OR EXISTS { (:Post) } AS has_network,
       EXISTS { MATCH (n) WHERE NOT n:SimGraphState|SimGraphLock|SimGraphChange } AS has_anything
