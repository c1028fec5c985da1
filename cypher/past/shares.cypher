// As load/links_from, for the shares of the posts up to the time $horizon.
UNWIND $nodes AS node
MATCH (user)-[share:%{type}]->(post) WHERE id(user) = node AND post.at <= $horizon AND NOT post:SimGraphErased
RETURN collect(node * 4294967296 + id(post)) AS ends, collect(coalesce(share.at, NaN)) AS values
