// Replaces some users' PROB edges, writing only what differs. $rows: [user, {post id: score}]
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
CALL (user, row) {
  MATCH (user)-[edge:PROB]->(post)
  WITH edge, post.id AS id
  WITH edge, id, row[1][id] AS score
  FOREACH (_ IN CASE WHEN score <> coalesce(edge.score, -1) THEN [1] END | SET edge.score = score)
  FOREACH (_ IN CASE WHEN score IS NULL THEN [1] END | DELETE edge)
  RETURN collect(id) AS had
}
UNWIND [id IN keys(row[1]) WHERE NOT id IN had] AS id
MATCH (post:Post {id: id})
CREATE (user)-[:PROB {score: row[1][id]}]->(post)
