// The relationships of one type out of the nodes with the internal ids $nodes, with their times or scores.
// Here and in the like queries, one number holds the internal ids of both ends: each list costs time.
UNWIND $nodes AS node
MATCH (source)-[link:%{type}]->(target) WHERE id(source) = node
RETURN collect(node * 4294967296 + id(target)) AS ends, collect(coalesce(link.%{value}, NaN)) AS values
