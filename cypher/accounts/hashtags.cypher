// [user, hashtag, uses] for the users with the internal ids $nodes: imported hashtags, and those of their
// posts. What is said in a group or to followers, or was hidden, tells no one else about its author.
UNWIND $nodes AS node
MATCH (user) WHERE id(user) = node
CALL (user) {
  UNWIND user.hashtags AS tag RETURN tag
  UNION ALL
  MATCH (user)-[:POSTED]->(post:Post) WHERE coalesce(post.group, post.hidden, post.visibility) IS NULL
  WITH post, coalesce(post.hashtags, []) AS own
  UNWIND own + [tag IN coalesce(post.given_hashtags, []) WHERE NOT tag IN own] AS tag RETURN tag
}
WITH user, tag, count(*) AS uses
RETURN collect([user.id, tag, uses]) AS rows
