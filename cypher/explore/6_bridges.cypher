// Bridges between communities
// Two strong ties between communities (purple). Beside each runs a bridge, by which posts cross over: from a
// leading member of one community, along SIMILAR edges (orange), to a leading member of the other. The table
// view names the two users who stand on either side of the border. This too needs simadmin bubbles.
MATCH tie = (one:Bubble)-[edge:TIED_TO]->(other:Bubble)
WITH tie, one, other, edge.weight AS weight ORDER BY weight DESC LIMIT 10
CALL (one, other) {
  MATCH bridge = (one)-[:LED_BY]->(user)-[across:SIMILAR]-(neighbor)-[:SIMILAR*0..1]-()<-[:LED_BY]-(other)
  WHERE neighbor.bubble = other.id
  RETURN bridge, user, neighbor ORDER BY length(bridge), across.score DESC LIMIT 1
}
RETURN one.name AS community, user.name AS member, neighbor.name AS is_similar_to, other.name AS of_community,
  tie, bridge
ORDER BY weight DESC LIMIT 2
