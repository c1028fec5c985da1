// Deletes up to $limit erased nodes that have no relationship left.
MATCH (node:SimGraphErased) WHERE NOT EXISTS { (node)--() }
WITH node LIMIT $limit
DELETE node
RETURN count(*) AS deleted
