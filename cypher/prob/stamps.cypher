// For the posts with the internal ids $nodes, a digest of what `propagate` last solved each from.
UNWIND $nodes AS node
MATCH (post) WHERE id(post) = node AND post.propagated IS NOT NULL
RETURN collect(post.id) AS ids, collect(post.propagated) AS stamps
