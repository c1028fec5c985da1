// [author, hashtag, uses] for the posts with the internal ids $nodes.
// What is said in a group or to followers, or was hidden, tells no one else about its author.
UNWIND $nodes AS node
MATCH (post) WHERE id(post) = node AND coalesce(post.hashtags, post.given_hashtags) IS NOT NULL
  AND coalesce(post.group, post.hidden, post.visibility) IS NULL
MATCH (user)-[:POSTED]->(post)
WITH user, post, coalesce(post.hashtags, []) AS own
UNWIND own + [tag IN coalesce(post.given_hashtags, []) WHERE NOT tag IN own] AS tag
WITH user, tag, count(*) AS uses
RETURN collect([user.id, tag, uses]) AS rows
