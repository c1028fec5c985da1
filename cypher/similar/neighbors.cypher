// The SIMILAR edges out of the users $users, as [user, [[neighbour, score], ...]].
UNWIND $users AS id
MATCH (user:User {id: id})
RETURN id, [(user)-[edge:SIMILAR]->(other) WHERE edge.score > 0 | [other.id, edge.score]] AS neighbors
