// $rows: ['user' or 'post', id] of what is erased. It is marked here, and purged later in batches.
UNWIND $rows AS row
CALL (row) {
  MATCH (node:User {id: row[1]}) WHERE row[0] = 'user' RETURN node
  UNION
  MATCH (node:Post {id: row[1]}) WHERE row[0] = 'post' RETURN node
}
SET node:SimGraphErased
