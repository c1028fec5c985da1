// Deletes up to $limit relationships of erased nodes. Authorship stays until the post has its tombstone.
CALL () {
  MATCH (:SimGraphErased)-[link]-() WHERE type(link) <> 'POSTED' OR endNode(link):SimGraphErased
  RETURN DISTINCT link LIMIT $limit
}
DELETE link
RETURN count(*) AS deleted
