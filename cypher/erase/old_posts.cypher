// Up to $limit posts from before the time $before.
MATCH (post:Post) WHERE post.at < $before AND NOT post:SimGraphErased
WITH post LIMIT $limit
RETURN collect(post.id) AS posts
