// As project.cypher, for a rebuild of the users $users: only their two hops over one type.
UNWIND $users AS id
MATCH (user:User {id: id})
CALL (user) {
  RETURN user AS source
  UNION
  MATCH (user)-[:%{type}]->(source:User) RETURN source
}
WITH DISTINCT source
OPTIONAL MATCH (source)-[:%{type}]->(target:User)
RETURN gds.graph.project($projection, source, target).relationshipCount AS relationshipCount
