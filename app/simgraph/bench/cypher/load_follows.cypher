// After load_users.cypher.
LOAD CSV WITH HEADERS FROM 'file:///follows.csv' AS row
CALL (row) {
  MATCH (follower:User {id: row.follower})
  MATCH (followee:User {id: row.followee})
  MERGE (follower)-[:FOLLOWS]->(followee)
} IN TRANSACTIONS OF 10000 ROWS
