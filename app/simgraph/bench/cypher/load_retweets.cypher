// After load_posts.cypher.
LOAD CSV WITH HEADERS FROM 'file:///retweets.csv' AS row
CALL (row) {
  MATCH (user:User {id: row.user})
  MATCH (post:Post {id: row.post})
  MERGE (user)-[retweet:RETWEETED]->(post)
  ON CREATE SET retweet.at = toInteger(row.time)
} IN TRANSACTIONS OF 10000 ROWS
