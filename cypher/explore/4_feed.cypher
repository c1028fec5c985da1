// A feed and its paths
// A user's best posts by PROB (blue), each with the strongest way in which it arrived: from a SIMILAR user
// who shared it or, failing that, from one of theirs. These are the scores of the simgraph model. The
// default feed mixes them with other signals.
WITH '' AS wanted
MATCH (user:User) WHERE EXISTS { (user)-[:PROB]->() }
  AND (wanted IN ['', user.id] OR toLower(user.name) = toLower(ltrim(wanted, '@')))
WITH user LIMIT 200
WITH user ORDER BY COUNT { (user)-[:PROB|SIMILAR]->() } DESC, user.id LIMIT 1
MATCH prob = (user)-[edge:PROB]->(post)
WITH user, post, prob, edge.score AS score ORDER BY score DESC LIMIT 4
OPTIONAL CALL (user, post) {
  MATCH near = (user)-[:SIMILAR*1..2]->(sharer)
  WITH near, sharer LIMIT 5000
  MATCH shared = (sharer)-[:RETWEETED|LIKED]->(post)
  WITH near, shared, reduce(product = 1.0, edge IN relationships(near) | product * edge.score) AS strength
  RETURN near, shared ORDER BY length(near), strength DESC LIMIT 1
}
RETURN coalesce(post.text, post.id) AS text, score, prob, near, shared
ORDER BY score DESC LIMIT 4
