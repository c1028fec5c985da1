// The users with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (user) WHERE id(user) = node AND user.id IS :: STRING NOT NULL
RETURN collect(node) AS nodes, collect(user.id) AS ids, collect(user.opted_out IS NOT NULL) AS opted_out,
       collect(CASE WHEN user.bubble IS :: INTEGER NOT NULL THEN user.bubble ELSE -1 END) AS bubbles
