// The posts whose text is new or edited, oldest first.
MATCH (post:Post) WHERE post.story IS NULL AND post.text IS NOT NULL
WITH post ORDER BY post.at, post.id
RETURN collect(post.id) AS posts
