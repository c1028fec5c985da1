// The users whose edges a rebuild can change: those who share, and those who have edges to lose.
// $users limits it to some ids; null is everyone.
CALL () {
  WITH $users AS users WHERE users IS NULL MATCH (user:User) RETURN user
  UNION
  UNWIND $users AS id MATCH (user:User {id: id}) RETURN user
}
WITH user, EXISTS { (user)-[:SIMILAR]->() } AS has_edges
WHERE has_edges OR EXISTS { (user)-[:RETWEETED|LIKED]->() }
RETURN collect(CASE WHEN has_edges THEN user.id END) AS with_edges,
       collect(CASE WHEN NOT has_edges THEN user.id END) AS without_edges
