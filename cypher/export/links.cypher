// The links of one kind out of the users with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (user)-[link:%{type}]->(target) WHERE id(user) = node
RETURN collect([user.id, target.id, link.at, link.weight]) AS rows
