// The posts that any of $readers has shared, oldest first, each with all who have.
UNWIND $readers AS id
MATCH (:User {id: id})-[:LIKED|RETWEETED]->(post)
WITH DISTINCT post ORDER BY post.at
RETURN post.id, [(sharer)-[:LIKED|RETWEETED]->(post) | sharer.id]
