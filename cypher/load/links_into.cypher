// The relationships of one type into the nodes with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (source)-[link:%{type}]->(target) WHERE id(target) = node
RETURN collect(id(source) * 4294967296 + node) AS ends, collect(coalesce(link.at, NaN)) AS values
