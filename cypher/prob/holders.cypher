// The users who have PROB edges.
MATCH (user:User) WHERE EXISTS { (user)-[:PROB]->() }
RETURN collect(user.id) AS users
