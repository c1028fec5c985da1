// The awaited Bluesky posts from after the time $since.
MATCH (post:Post) WHERE post.at > $since AND post.awaited AND post.id STARTS WITH 'at://'
RETURN collect(post.id) AS posts
