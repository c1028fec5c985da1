// The authors of the posts with the internal ids $nodes, where they have one.
UNWIND $nodes AS node
MATCH (author)-[:POSTED]->(post) WHERE id(post) = node
RETURN collect(node) AS nodes, collect(author.id) AS authors
