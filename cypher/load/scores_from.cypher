// The SIMILAR or PROB edges out of the nodes with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (source)-[edge:%{type}]->(target) WHERE id(source) = node
RETURN collect(node * 4294967296 + id(target)) AS ends,
       collect(coalesce(edge.score, NaN)) AS values, collect(id(edge)) AS edges
