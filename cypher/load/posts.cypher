// The posts with the internal ids $nodes. collect() drops nulls, so an unknown value has a stand-in.
// `flags` has [internal id, flag] for each of $flags that is set.
UNWIND $nodes AS node
MATCH (post) WHERE id(post) = node AND post.id IS :: STRING NOT NULL
WITH collect(post) AS posts, collect(node) AS nodes, collect(post.id) AS ids,
     collect(coalesce(post.at, NaN)) AS at, collect(post.published IS NOT NULL) AS published,
     collect(coalesce(post.lang, '')) AS languages, collect(coalesce(post.group, '')) AS groups,
     collect(coalesce(post.story, 0)) AS stories, collect(post.awaited IS NOT NULL) AS awaited,
     collect(CASE WHEN post.sensitive THEN node END) AS sensitive,
     collect(CASE WHEN post.visibility IS NOT NULL THEN node END) AS for_followers
RETURN nodes, ids, at, published, languages, groups, stories, awaited, sensitive, for_followers,
  reduce(found = [], flag IN $flags | found + [post IN posts WHERE post[flag] IS NOT NULL | [id(post), flag]]) AS flags
