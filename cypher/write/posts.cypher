// $rows: [post, publication time or null, first sighting or null, awaited or null]
// `at` is the earliest publication time given (a later one is an edit's), or else the earliest sighting.
// `awaited` is true for a site's share, and then marks a post that was unknown. False removes the mark.
UNWIND %{rows} AS row
MERGE (post:Post {id: row[0]})
FOREACH (_ IN CASE WHEN row[3] AND post.at IS NULL AND NOT EXISTS { (post)<-[:POSTED]-() } THEN [1] END |
  SET post.awaited = true)
FOREACH (_ IN CASE WHEN NOT row[3] AND post.awaited THEN [1] END | REMOVE post.awaited)
WITH post, row
WHERE CASE WHEN row[1] IS NULL
  THEN post.published IS NULL AND coalesce(row[2] < post.at, row[2] IS NOT NULL)
  ELSE coalesce(row[1] < post.published, true) END
SET post.published = row[1], post.at = coalesce(row[1], row[2])
