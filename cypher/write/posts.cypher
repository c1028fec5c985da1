// $rows: [post, publication time or null, first sighting or null]
// `at` is the earliest publication time given (a later one is an edit's), or else the earliest sighting.
UNWIND $rows AS row
MERGE (post:Post {id: row[0]})
WITH post, row
WHERE CASE WHEN row[1] IS NULL
  THEN post.published IS NULL AND coalesce(row[2] < post.at, row[2] IS NOT NULL)
  ELSE coalesce(row[1] < post.published, true) END
SET post.published = row[1], post.at = coalesce(row[1], row[2])
