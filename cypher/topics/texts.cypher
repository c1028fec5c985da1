// The texts of the posts with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (post) WHERE id(post) = node AND post.text IS NOT NULL
RETURN collect(post.id) AS ids, collect(post.text) AS texts
