// [internal id, text, given hashtags, topic or -1] for those of the posts $nodes that have either of the two.
UNWIND $nodes AS node
MATCH (post) WHERE id(post) = node AND (post.text IS NOT NULL OR post.given_hashtags IS NOT NULL)
RETURN collect([
  node, post.text, post.given_hashtags, coalesce(head([(post)-[:ABOUT]->(topic) | topic.id]), -1)
]) AS rows
