// Marks for the purge the posts that were only ever mentioned, and not since the time $before.
// A hidden one stays, in case it is yet to arrive.
MATCH (post:Post) WHERE post.at IS NULL AND post.hidden IS NULL AND NOT post:SimGraphErased
  AND NOT EXISTS { MATCH (post)-[link]-() WHERE coalesce(link.at, $before) >= $before }
WITH post LIMIT $limit
SET post:SimGraphErased
RETURN count(*) AS marked
