// The SIMILAR or PROB edges (LINK) out of the nodes with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (source)-[edge:LINK]->(target) WHERE id(source) = node
RETURN collect(node) AS sources, collect(id(target)) AS targets,
       collect(coalesce(edge.score, NaN)) AS values, collect(id(edge)) AS edges
