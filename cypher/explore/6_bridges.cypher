// Bridges between communities
// The strongest ties between communities (purple), and for each tie the closest pairs of SIMILAR users who
// stand on its two sides: posts cross over through them. This too needs simadmin bubbles.
MATCH tie = (one:Bubble)-[edge:TIED_TO]->(other:Bubble)
WITH tie, one, other, edge.weight AS weight ORDER BY weight DESC LIMIT 5
OPTIONAL CALL (one, other) {
  MATCH (user:User) WHERE user.bubble = one.id
  WITH user LIMIT 500
  MATCH bridge = (user)-[edge:SIMILAR]->(neighbor) WHERE neighbor.bubble = other.id
  RETURN bridge ORDER BY edge.score DESC LIMIT 2
}
RETURN one.name AS community, other.name AS neighbor, weight, tie, bridge
LIMIT 10
