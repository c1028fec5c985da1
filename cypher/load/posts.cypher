// The posts with the internal ids $nodes. collect() drops nulls, so an unknown value has a stand-in.
UNWIND $nodes AS node
MATCH (post) WHERE id(post) = node AND post.id IS :: STRING NOT NULL
RETURN collect(node) AS nodes, collect(post.id) AS ids,
       collect(coalesce(post.at, NaN)) AS at, collect(post.published IS NOT NULL) AS published,
       collect(coalesce(post.lang, '')) AS languages, collect(coalesce(post.group, '')) AS groups,
       collect(post.hidden IS NOT NULL) AS hidden, collect(coalesce(post.story, 0)) AS stories,
       collect(post.awaited IS NOT NULL) AS awaited
