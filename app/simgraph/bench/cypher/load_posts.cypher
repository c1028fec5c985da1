// After load_users.cypher.
LOAD CSV WITH HEADERS FROM 'file:///posts.csv' AS row
CALL (row) {
  MATCH (author:User {id: row.author})
  MERGE (post:Post {id: row.post})
  SET post.at = toInteger(row.time), post.text = row.text
  MERGE (author)-[:POSTED]->(post)
} IN TRANSACTIONS OF 10000 ROWS
