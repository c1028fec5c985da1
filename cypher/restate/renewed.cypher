// [type, user, post, time] for the links to those of the posts with the internal ids $nodes that were from up to the
// time $horizon until their publication came.
UNWIND $nodes AS node
MATCH (user:User)-[link]->(post)
WHERE id(post) = node AND post.sighted <= $horizon < post.at AND NOT user:SimGraphErased
RETURN collect([type(link), user.id, post.id, link.at]) AS rows
