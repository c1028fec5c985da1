// How many (share, co-sharer) pairs rebuilding the users $users visits.
UNWIND $users AS id
MATCH (:User {id: id})-[:RETWEETED|LIKED]->(post)
RETURN sum(COUNT { (post)<-[:RETWEETED]-() } + COUNT { (post)<-[:LIKED]-() }) AS pairs
