// $types: as from types.cypher. GDS refuses to project a type that the database has never held.
UNWIND $types AS type
CALL db.createRelationshipType(type)
FINISH
