// The internal ids of the posts after the time $since, and of those with the ids $also.
CALL () {
  MATCH (post:Post) WHERE post.at > $since RETURN post
  UNION
  MATCH (post:Post) WHERE post.id IN $also RETURN post
}
RETURN collect(id(post)) AS nodes
