// The posts with the internal ids $nodes, in the columns of the posts table.
UNWIND $nodes AS node
MATCH (post) WHERE id(post) = node
RETURN collect([
  post.id, head([(post)<-[:POSTED]-(author) | author.id]), null,
  post.published, CASE WHEN post.published IS NULL THEN post.at END,
  post.text, post.hashtags, post.given_hashtags, post.lang,
  head([(post)-[:REPLY_TO]->(parent) | parent.id]), head([(post)-[:QUOTES]->(quoted) | quoted.id]),
  post.sensitive, post.visibility, post.group, null, post.awaited
] + [flag IN $flags | post[flag]]) AS rows
