// $rows: [post, the post that it answers]
UNWIND %{rows} AS row
MATCH (post:Post {id: row[0]})
OPTIONAL MATCH (post)-[old:REPLY_TO]->(known)
WITH post, row, old WHERE old IS NULL OR known.id <> row[1]
MATCH (parent:Post {id: row[1]})
DELETE old
CREATE (post)-[:REPLY_TO]->(parent)
