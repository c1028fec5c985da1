// The relationships of one type (LINK) out of the nodes with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (source)-[link:LINK]->(target) WHERE id(source) = node
RETURN collect(node) AS sources, collect(id(target)) AS targets, collect(coalesce(link.at, NaN)) AS values
