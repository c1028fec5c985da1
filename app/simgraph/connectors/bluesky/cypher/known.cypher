// Which of $posts are held with a time, and which of $users are held, with their reasons and flags.
RETURN COLLECT {
    UNWIND $posts AS id MATCH (post:Post {id: id}) WHERE post.at IS NOT NULL
    RETURN [id, post.awaited IS NOT NULL]
  } AS posts,
  COLLECT {
    UNWIND $users AS id MATCH (user:User {id: id})
    RETURN [id, coalesce(user.bluesky_withheld, ''), user.opted_out, user.suspended]
  } AS users
