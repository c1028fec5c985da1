// [user, an author whom they answered, 1], for the users with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (user)-[:POSTED]->(:Post)-[:REPLY_TO]->(:Post)<-[:POSTED]-(author) WHERE id(user) = node
RETURN collect(DISTINCT [user.id, author.id, 1]) AS rows
