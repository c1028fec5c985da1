// The internal ids of the posts that someone wants less of, and of those with the ids $also.
CALL () {
  MATCH ()-[:WANTS_LESS]->(post) RETURN post
  UNION
  MATCH (post:Post) WHERE post.id IN $also RETURN post
}
RETURN collect(id(post)) AS nodes
