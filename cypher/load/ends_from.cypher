// As links_from.cypher, without the times.
UNWIND $nodes AS node
MATCH (source)-[:%{type}]->(target) WHERE id(source) = node
RETURN collect(node * 4294967296 + id(target)) AS ends
