// $rows: [post, digest or null]
UNWIND $rows AS row
MATCH (post:Post {id: row[0]})
SET post.propagated = row[1]
