// The users whom any of the nodes with the internal ids $nodes influences.
UNWIND $nodes AS node
MATCH (listener)-[:SIMILAR]->(user) WHERE id(user) = node
RETURN collect(DISTINCT id(listener)) AS nodes
