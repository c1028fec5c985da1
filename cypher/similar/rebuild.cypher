// Step 2 of the Cypher builder: replaces the SIMILAR edges of some users, writing only what differs.
//   sim(u, v) = sum of 1 / ln(1 + m) over the posts that both shared / the posts that either shared
// $projection and $hops give the candidates: FOLLOWS and 2 for scratch, SIMILAR and 2 for crossfold,
// SIMILAR and 1 for update. A null projection admits every co-sharer.
// With $stories, all the posts of one story are one item. A suspended account's shares do not count.
//   :param {users: ['231510077'], projection: 'hops', hops: 2, tau: 0.0, max_neighbors: 50, stories: false}
UNWIND $users AS id
MATCH (user:User {id: id})
CALL (user) {
  WITH user WHERE $projection IS NOT NULL
  CALL gds.bfs.stream($projection, {sourceNode: user, maxDepth: $hops, concurrency: 1, logProgress: false})
  YIELD nodeIds
  RETURN coalesce(head(collect(nodeIds)), []) AS near
}
WITH user, near, COLLECT {
  MATCH (user)-[:RETWEETED|LIKED]->(post) WHERE user.suspended IS NULL
  WITH coalesce(CASE WHEN $stories THEN post.story END, post) AS item, collect(post) AS posts
  RETURN posts[0]
} AS shared
CALL (user, near, shared) {
  UNWIND shared AS post
  WITH post, CASE WHEN $stories AND post.story IS NOT NULL
    THEN COLLECT { MATCH (same:Post {story: post.story}) RETURN same } ELSE [post] END AS posts
  WITH post, COLLECT {
    UNWIND posts AS same MATCH (same)<-[:RETWEETED|LIKED]-(other) WHERE other.suspended IS NULL RETURN DISTINCT other
  } AS sharers
  // Weights are multiples of 2^-32, so that their sums are exact in any order.
  WITH sharers, floor(4294967296.0 / log(1.0 + size(sharers)) + 0.5) / 4294967296.0 AS weight
  UNWIND sharers AS other
  WITH other, sum(weight) AS overlap, count(*) AS common
  WHERE other <> user AND ($projection IS NULL OR id(other) IN near)
  // A post that was both retweeted and liked is one share.
  WITH other, overlap, common, CASE
    WHEN $stories THEN COUNT { MATCH (other)-[:RETWEETED|LIKED]->(post) RETURN DISTINCT coalesce(post.story, post) }
    WHEN COUNT { (other)-[:LIKED]->() } = 0 THEN COUNT { (other)-[:RETWEETED]->() }
    ELSE COUNT { MATCH (other)-[:RETWEETED|LIKED]->(post) RETURN DISTINCT post } END AS theirs
  WITH other, overlap / (size(shared) + theirs - common) AS score
  WHERE score >= $tau
  WITH other, score ORDER BY score DESC, other.id LIMIT $max_neighbors
  RETURN collect(other) AS neighbors, collect(score) AS scores
}
WITH collect([user, neighbors, scores]) AS rebuilt

// Only now take the write lock, so that events do not wait for the computing.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
WITH state, rebuilt
UNWIND rebuilt AS row
WITH state, row[0] AS user, row[1] AS neighbors, row[2] AS scores
CALL (user, neighbors, scores) {
  MATCH (user)-[edge:SIMILAR]->(other)
  WITH edge, other, scores[head([i IN range(0, size(neighbors) - 1) WHERE neighbors[i] = other])] AS score
  WITH edge, other, score, score <> coalesce(edge.score, -1) AS differs
  FOREACH (_ IN CASE WHEN differs THEN [1] END | SET edge.score = score)
  FOREACH (_ IN CASE WHEN score IS NULL THEN [1] END | DELETE edge)
  RETURN collect(other) AS had, count(CASE WHEN differs THEN 1 END) AS changed, count(*) - count(score) AS removed
}
CALL (user, neighbors, scores, had) {
  UNWIND range(0, size(neighbors) - 1) AS i
  WITH neighbors[i] AS other, scores[i] AS score WHERE NOT other IN had
  CREATE (user)-[:SIMILAR {score: score}]->(other)
  RETURN count(*) AS added
}
WITH state, sum(added) AS added, sum(changed) AS changed, sum(removed) AS removed
// Tell `propagate` and running servers that the graph is no longer the one they know.
FOREACH (_ IN CASE WHEN added + changed + removed > 0 THEN [1] END |
  SET state.basis = state.basis + 1, state.bulk_at = timestamp())
RETURN added, changed, removed
