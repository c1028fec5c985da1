// A feed straight from the database: the 30 posts after $since that the neighbours of $user share most.
MATCH (user:User {id: $user})-[edge:SIMILAR]->()-[:RETWEETED]->(post)
WHERE post.at > $since
WITH user, post, sum(edge.score) AS score
WHERE NOT (user)-[:RETWEETED]->(post)
RETURN post.id AS post, score ORDER BY score DESC LIMIT 30
