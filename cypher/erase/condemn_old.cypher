// Marks up to $limit posts from before the time $before for the purge. They get no tombstones.
MATCH (post:Post) WHERE post.at < $before AND NOT post:SimGraphErased
WITH post LIMIT $limit
SET post:SimGraphErased
RETURN count(*) AS marked
