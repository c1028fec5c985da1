// $rows: [post, publication time or null, first sighting or null, awaited or null]
// `at` is the earliest publication time given (a later one is an edit's), or else the earliest sighting.
// `sighted` is what `at` was before a publication made it later. A server may have let the post go as old.
// `awaited` is true for a site's share, and then marks a post that was unknown. False removes the mark.
UNWIND %{rows} AS row
MERGE (post:Post {id: row[0]})
WITH post, row, CASE WHEN row[1] IS NULL
  THEN post.published IS NULL AND coalesce(row[2] < post.at, row[2] IS NOT NULL)
  ELSE coalesce(row[1] < post.published, true) END AS is_earlier
// Most rows are shares of a known post, and end here.
WHERE is_earlier OR (row[3] AND post.at IS NULL) OR (NOT row[3] AND post.awaited)
SET post += {
  awaited: CASE WHEN NOT row[3] THEN null
    WHEN row[3] AND post.at IS NULL AND COUNT { (post)<-[:POSTED]-() } = 0 THEN true ELSE post.awaited END,
  sighted: CASE WHEN is_earlier AND row[1] > post.at THEN post.at ELSE post.sighted END,
  published: CASE WHEN is_earlier THEN row[1] ELSE post.published END,
  at: CASE WHEN is_earlier THEN coalesce(row[1], row[2]) ELSE post.at END
}
