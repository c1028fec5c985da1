// The users with the internal ids $nodes. `flags` has [internal id, flag] for each of $flags that is set.
UNWIND $nodes AS node
MATCH (user) WHERE id(user) = node AND user.id IS :: STRING NOT NULL
WITH collect(user) AS users, collect(node) AS nodes, collect(user.id) AS ids,
     collect(CASE WHEN user.bubble IS :: INTEGER NOT NULL THEN user.bubble ELSE -1 END) AS bubbles,
     collect(coalesce(user.joined, NaN)) AS joined, collect(user.trusted IS NOT NULL) AS trusted
RETURN nodes, ids, bubbles, joined, trusted,
  reduce(found = [], flag IN $flags | found + [user IN users WHERE user[flag] IS NOT NULL | [id(user), flag]]) AS flags
