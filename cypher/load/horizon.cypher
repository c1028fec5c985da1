// The time of the newest post but $count, if there are more than that.
MATCH (post:Post) WHERE post.at IS NOT NULL
RETURN post.at AS at ORDER BY at DESC SKIP $count LIMIT 1
