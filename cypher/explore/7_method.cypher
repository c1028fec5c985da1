// The method, from a retweet to PROB edges
// This follows one retweet through the paper's method. The table view has a row for each step.
// 1. A user retweets a post (green edge). Their score for it is now 1.
// 2. Some users are SIMILAR to the sharer (orange). Each one's score becomes the mean, over all their SIMILAR
//    edges, of the similarity times the score at the other end.
// 3. Those scores pass on in the same way to users who are SIMILAR to them, until the changes are too small.
// 4. Each user's best scores are stored as PROB edges (blue).
WITH '' AS wanted
MATCH (post:Post) WHERE wanted IN ['', post.id] AND EXISTS { (post)<-[:PROB]-() }
WITH post LIMIT 200
WITH post ORDER BY post.text IS NULL, COUNT { (post)<-[:RETWEETED|LIKED]-() }, COUNT { (post)<-[:PROB]-() } DESC
LIMIT 1
MATCH share = (sharer)-[:RETWEETED|LIKED]->(post)
WITH post, sharer, share ORDER BY COUNT { (post)<-[:PROB]-()-[:SIMILAR]->(sharer) } DESC LIMIT 1
CALL (post, sharer, share) {
  RETURN '1: shares it' AS step, sharer AS user, 1.0 AS score, share AS way, null AS prob
  UNION ALL
  MATCH prob = (post)<-[edge:PROB]-(near), way = (near)-[:SIMILAR]->(sharer)
  RETURN '2: is similar to the sharer' AS step, near AS user, edge.score AS score, way, prob
  ORDER BY score DESC LIMIT 2
  UNION ALL
  MATCH (post)<-[edge:PROB]-(near)-[:SIMILAR]->(sharer)
  WITH near ORDER BY edge.score DESC LIMIT 2
  MATCH prob = (post)<-[edge:PROB]-(far), way = (far)-[:SIMILAR]->(near)
  WHERE NOT (far)-[:SIMILAR]->(sharer)
  RETURN '3: is similar to one of those' AS step, far AS user, edge.score AS score, way, prob
  ORDER BY score DESC LIMIT 2
}
RETURN step, user.name AS name, score, way, prob
LIMIT 5
