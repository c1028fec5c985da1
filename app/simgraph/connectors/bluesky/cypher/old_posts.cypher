// The Bluesky posts from before the time $before, and those that only a reply or a quote, now gone, had named.
// One from before $floor stays if anything of it was imported.
MATCH (post:Post) WHERE post.id STARTS WITH 'at://' AND CASE
  WHEN post.at IS NULL THEN post.hidden IS NULL AND NOT EXISTS { (post)--() }
  WHEN post.at >= $floor THEN post.at < $before
  ELSE post.published IS NULL
    AND NOT EXISTS { MATCH (post)<-[share:RETWEETED|LIKED]-() WHERE share.records IS NULL OR share.imported }
END
RETURN post.id AS id
