// The users with the internal ids $nodes. `flags` has [internal id, flag] for each of $flags that is set.
UNWIND $nodes AS node
MATCH (user) WHERE id(user) = node AND user.id IS :: STRING NOT NULL
WITH collect(user) AS users, collect(node) AS nodes, collect(user.id) AS ids,
     collect(CASE WHEN user.bubble IS :: INTEGER NOT NULL THEN user.bubble ELSE -1 END) AS bubbles,
     collect(coalesce(user.joined, NaN)) AS joined, collect(user.trusted IS NOT NULL) AS trusted,
     collect(CASE WHEN user.discoverable = false THEN node END) AS undiscoverable,
     collect(CASE WHEN user.name <> user.id AND user.name IS :: STRING THEN user.name ELSE '' END) AS handles,
     collect(CASE WHEN user.interests IS :: LIST<STRING> NOT NULL THEN [node, user.interests] END) AS interests
RETURN nodes, ids, bubbles, joined, trusted, undiscoverable, handles, interests,
  reduce(found = [], flag IN $flags | found + [user IN users WHERE user[flag] IS NOT NULL | [id(user), flag]]) AS flags
