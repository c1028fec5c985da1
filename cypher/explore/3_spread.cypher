// How a post spreads
// Each sharer (green edge) counts as 1, and passes a part of that to the users who are SIMILAR to them
// (orange). What arrives is their PROB score (blue). Here are the highest scores, each with the sharer who
// gives it most. The table view has the scores. To choose a post, give its id.
WITH '' AS wanted
MATCH (post:Post) WHERE wanted IN ['', post.id] AND EXISTS { (post)<-[:PROB]-() }
WITH post LIMIT 200
WITH post ORDER BY post.text IS NULL, COUNT { (post)<-[:PROB]-() } DESC, post.id LIMIT 1
MATCH prob = (reader)-[edge:PROB]->(post)
WITH post, reader, prob, edge.score AS score ORDER BY score DESC LIMIT 6
OPTIONAL CALL (reader, post) {
  MATCH spread = (reader)-[edge:SIMILAR]->()-[:RETWEETED|LIKED]->(post)
  RETURN spread ORDER BY edge.score DESC LIMIT 1
}
RETURN reader.name AS user, score, prob, spread
ORDER BY score DESC LIMIT 6
