// The internal ids of all posts.
MATCH (post:Post)
RETURN collect(id(post)) AS nodes
