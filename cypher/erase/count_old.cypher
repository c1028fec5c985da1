// What pruning at the time $before would remove.
MATCH (post:Post) WHERE post.at < $before
RETURN count(*) AS posts, sum(COUNT { (post)<-[:RETWEETED|LIKED]-() }) AS shares
