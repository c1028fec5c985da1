// The internal ids of the posts that those with the internal ids $nodes answer or quote.
UNWIND $nodes AS node
MATCH (response)-[:REPLY_TO|QUOTES]->(post) WHERE id(response) = node
RETURN collect(id(post)) AS nodes
