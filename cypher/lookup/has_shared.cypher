// Whether the user $id has a retweet or a like.
RETURN EXISTS { (:User {id: $id})-[:RETWEETED|LIKED]->() } AS has_shared
