// $rows: [post, properties to set (null removes one)]
UNWIND %{rows} AS row
MATCH (post:Post {id: row[0]})
// A new text has yet to be given its topic and story.
FOREACH (_ IN CASE WHEN row[1].text <> post.text THEN [1] END | REMOVE post.story)
SET post += row[1]
