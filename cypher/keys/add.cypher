// Adds a key unless its name is taken or, with $only_first, there is one already.
WITH EXISTS { MATCH (key:SimGraphKey) WHERE $only_first OR key.id = $name } AS is_needless
WHERE NOT is_needless
CREATE (:SimGraphKey {id: $name, scope: $scope, digest: $digest, created: timestamp() / 1000})
RETURN true AS added
