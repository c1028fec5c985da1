// The users with the internal ids $nodes, in the columns of the users table.
UNWIND $nodes AS node
MATCH (user) WHERE id(user) = node
RETURN collect([user.id, nullIf(user.name, user.id), user.hashtags, [
  key IN keys(user) WHERE NOT key IN ['id', 'name', 'hashtags'] AND user[key] IS :: STRING | [key, user[key]]
], user.joined, user.trusted, user.discoverable, user.interests] + [flag IN $flags | user[flag]]) AS rows
