// The posts up to the time $horizon by the users with the internal ids $nodes, as load/links_from gives links.
// One that was first seen in a share tells nothing of when its author acted, and has NaN for its time.
UNWIND $nodes AS node
MATCH (user)-[:%{type}]->(post) WHERE id(user) = node AND post.at <= $horizon AND NOT post:SimGraphErased
RETURN collect(node * 4294967296 + id(post)) AS ends, collect(CASE
  WHEN post.published IS NOT NULL THEN post.at
  WHEN EXISTS { (post)<-[share:RETWEETED|LIKED]-() WHERE share.at <= post.at } THEN NaN
  ELSE post.at END) AS values
