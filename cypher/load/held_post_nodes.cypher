// The internal ids of the posts after the time $horizon, and of those without a time.
CALL () {
  MATCH (post:Post) WHERE post.at > $horizon RETURN post
  UNION ALL
  MATCH (post:Post) WHERE post.at IS NULL RETURN post
}
RETURN collect(id(post)) AS nodes
