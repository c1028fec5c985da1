// $rows: [post, its text as it was read, topic's id or -1, story]. A post that has since been edited is left.
// With $anew, a post that has a story gets this one instead.
UNWIND $rows AS row
MATCH (post:Post {id: row[0]})
WHERE post.text = row[1] AND ($anew OR post.story IS NULL) AND NOT post:SimGraphErased
SET post.story = row[3]
WITH post, row
OPTIONAL MATCH (topic:Topic {id: row[2]})
CALL (post) { MATCH (post)-[old:ABOUT]->() DELETE old }
FOREACH (_ IN CASE WHEN topic IS NOT NULL THEN [1] END | CREATE (post)-[:ABOUT]->(topic))
RETURN collect([post.id, post.story, row[2]]) AS labelled
