// Which of $posts are held with a time, and which of $users are held, with why they are opted out.
RETURN COLLECT { UNWIND $posts AS id MATCH (post:Post {id: id}) WHERE post.at IS NOT NULL RETURN id } AS posts,
  COLLECT {
    UNWIND $users AS id MATCH (user:User {id: id})
    RETURN [id, CASE WHEN user.opted_out THEN coalesce(user.bluesky_withheld, 'other') ELSE '' END]
  } AS users
