// $bubbles: {id, size, inside, leaders: [user]}. $ties: [bubble, bubble, weight]
CALL () { MATCH (old:Bubble) DETACH DELETE old }
UNWIND $bubbles AS row
CREATE (bubble:Bubble {id: row.id, size: row.size, inside: row.inside})
WITH bubble, row
CALL (bubble, row) {
  UNWIND range(0, size(row.leaders) - 1) AS rank
  MATCH (user:User {id: row.leaders[rank]}) WHERE NOT user:SimGraphErased
  CREATE (bubble)-[:LED_BY {rank: rank}]->(user)
}
WITH count(*) AS created
UNWIND $ties AS tie
MATCH (source:Bubble {id: tie[0]}), (target:Bubble {id: tie[1]})
CREATE (source)-[:TIED_TO {weight: tie[2]}]->(target)
