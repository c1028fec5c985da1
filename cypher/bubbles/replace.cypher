// $bubbles: {id, size, inside, topics: [[topic, share, rank]], leaders: [user]}. $ties: [bubble, bubble, weight]
CALL () { MATCH (old:Bubble) DETACH DELETE old }
UNWIND $bubbles AS row
CREATE (bubble:Bubble {id: row.id, size: row.size, inside: row.inside})
WITH bubble, row ORDER BY row.id
CALL (bubble, row) {
  UNWIND row.topics AS pair
  MATCH (topic:Topic {id: pair[0]})
  CREATE (bubble)-[:DISCUSSES {share: pair[1], rank: pair[2]}]->(topic)
}
CALL (bubble, row) {
  UNWIND range(0, size(row.leaders) - 1) AS rank
  MATCH (user:User {id: row.leaders[rank]}) WHERE NOT user:SimGraphErased
  CREATE (bubble)-[:LED_BY {rank: rank}]->(user)
}
WITH collect(bubble) AS bubbles
UNWIND $ties AS tie
WITH bubbles[tie[0]] AS source, bubbles[tie[1]] AS target, tie[2] AS weight
CREATE (source)-[:TIED_TO {weight: weight}]->(target)
