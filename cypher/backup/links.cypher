// The relationships with the internal ids $ids.
UNWIND $ids AS id
MATCH (source)-[link]->(target) WHERE id(link) = id
RETURN id(source) AS source, id(target) AS target, type(link) AS type, properties(link) AS properties
