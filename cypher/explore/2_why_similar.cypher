// Why two users are similar
// They shared the same posts, of which these are the rarest. A post with m sharers weighs 1 / ln(1 + m), so
// a rare one says more. The score is the sum of those weights over the number of posts that either user
// shared. Open the table view for the weights. Without a second user, this takes the first one's closest.
WITH '' AS wanted, '' AS second
MATCH (user:User) WHERE EXISTS { (user)-[:SIMILAR]->() }
  AND (wanted IN ['', user.id] OR toLower(user.name) = toLower(ltrim(wanted, '@')))
WITH user, second LIMIT 200
WITH user, second ORDER BY COUNT { (user)-[:SIMILAR]->() } DESC, user.id LIMIT 1
MATCH similar = (user)-[edge:SIMILAR]->(other)
WHERE second IN ['', other.id] OR toLower(other.name) = toLower(ltrim(second, '@'))
WITH user, other, similar ORDER BY edge.score DESC, other.id LIMIT 1
OPTIONAL MATCH shared = (user)-[:RETWEETED|LIKED]->(post)<-[:RETWEETED|LIKED]-(other)
WITH similar, shared, post LIMIT 200
WITH similar, shared, post, COUNT { MATCH (post)<-[:RETWEETED|LIKED]-(sharer) RETURN DISTINCT sharer } AS sharers
RETURN similar, shared, sharers, CASE WHEN sharers > 0 THEN 1 / log(1 + sharers) END AS weight
ORDER BY sharers, post.text IS NULL LIMIT 6
