// Those of $posts that are awaited and from after the time $since. An author counts as checked from $checked on.
UNWIND $posts AS id
MATCH (author)-[:POSTED]->(post:Post {id: id})
WHERE post.awaited AND post.at > $since AND NOT post:SimGraphErased
RETURN id, author.id, post.at, post.published IS NOT NULL, coalesce(author.bluesky_checked >= $checked, false)
ORDER BY post.at
