// Two hops and SIMILAR edges
// A user's candidates are those whom they follow, and whom those follow. Only the few who share the same
// posts get a SIMILAR edge (orange). Here are the strongest, each with the follows (grey) that lead to it,
// beside some accounts within two hops that got none.
WITH '' AS wanted
MATCH (user:User) WHERE EXISTS { (user)-[:SIMILAR]->() }
  AND (wanted IN ['', user.id] OR toLower(user.name) = toLower(ltrim(wanted, '@')))
WITH user LIMIT 200
WITH user ORDER BY COUNT { (user)-[:SIMILAR]->() } DESC, user.id LIMIT 1
CALL (user) {
  MATCH similar = (user)-[edge:SIMILAR]->(other)
  WITH similar, other ORDER BY edge.score DESC LIMIT 4
  OPTIONAL MATCH follows = shortestPath((user)-[:FOLLOWS*..2]->(other))
  RETURN similar, follows
  UNION ALL
  MATCH follows = (user)-[:FOLLOWS]->()-[:FOLLOWS]->(other)
  WHERE other <> user AND NOT (user)-[:SIMILAR]->(other)
  RETURN null AS similar, follows LIMIT 2
}
RETURN similar, follows
LIMIT 6
