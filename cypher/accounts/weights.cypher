// [follower, followee, weight] for the follows that have a weight, out of the users with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (user)-[follow:FOLLOWS]->(followee) WHERE id(user) = node AND follow.weight IS NOT NULL
RETURN collect([user.id, followee.id, follow.weight]) AS rows
