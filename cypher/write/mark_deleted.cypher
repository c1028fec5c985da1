// $rows: ['user' or 'post', id] of what is erased. It is marked here, and purged later in batches.
UNWIND $rows AS row
CALL (row) {
  MATCH (node:User {id: row[1]}) WHERE row[0] = 'user' RETURN node
  UNION
  MATCH (node:Post {id: row[1]}) WHERE row[0] = 'post' RETURN node
}
SET node:SimGraphErased
// A `show_less` is about the post's author, so it outlives the post.
WITH node WHERE node:Post
MATCH (author)-[:POSTED]->(node)<-[less:WANTS_LESS]-(reader)
MERGE (reader)-[snooze:SNOOZES]->(author)
SET snooze.at = CASE WHEN snooze.at > less.at THEN snooze.at ELSE coalesce(less.at, snooze.at) END
