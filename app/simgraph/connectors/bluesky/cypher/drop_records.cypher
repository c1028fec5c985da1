// Deletes the links of the user $id that a stream brought.
MATCH (user:User {id: $id})-[link:FOLLOWS|BLOCKS|LIKED|RETWEETED]->(other)
WHERE link.records IS NOT NULL AND link.imported IS NULL
WITH user, link, type(link) AS relationship, other
DELETE link
RETURN user.id, relationship, other.id
