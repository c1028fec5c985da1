// $rows: [post, the post that it answers or quotes]
UNWIND %{rows} AS row
MATCH (post:Post {id: row[0]})
OPTIONAL MATCH (post)-[old:%{type}]->(known)
WITH post, row, old WHERE old IS NULL OR known.id <> row[1]
MATCH (subject:Post {id: row[1]})
DELETE old
CREATE (post)-[:%{type}]->(subject)
