// $rows: [post, author, whether this author replaces another]. A share that names an author does not.
// An erased author stays, so that the purge finds the post.
UNWIND %{rows} AS row
MATCH (post:Post {id: row[0]})
OPTIONAL MATCH (post)<-[old:POSTED]-(known)
WITH post, row, old WHERE old IS NULL OR (row[2] AND known.id <> row[1] AND NOT known:SimGraphErased)
MATCH (author:User {id: row[1]})
DELETE old
CREATE (author)-[:POSTED]->(post)
