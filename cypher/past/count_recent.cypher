// How many posts are from after the time $since.
MATCH (post:Post) WHERE post.at > $since
RETURN count(*) AS posts
