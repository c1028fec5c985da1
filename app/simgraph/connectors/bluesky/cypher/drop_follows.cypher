// Deletes the follows that the stream brought before the time $before, for the idle users in $rows, and the
// dismissals of that age, which their unfollows left.
UNWIND $rows AS id
MATCH (user:User {id: id}) WHERE NOT EXISTS { (user)-[:POSTED|RETWEETED|LIKED|SAW|VIEWED|VIEWING]->() }
MATCH (user)-[link:FOLLOWS|DISMISSED]->()
WHERE ((link.records IS NOT NULL AND link.imported IS NULL) OR link:DISMISSED) AND link.at < $before
WITH user, link, type(link) AS relationship, endNode(link) AS other
DELETE link
RETURN user.id, relationship, other.id
