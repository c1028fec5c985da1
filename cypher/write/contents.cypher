// $rows: [post, properties to set (null removes one)]
UNWIND $rows AS row
MATCH (post:Post {id: row[0]})
SET post += row[1]
