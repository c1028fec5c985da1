// What `--candidates auto` goes by.
MATCH (user:User) WHERE EXISTS { (user)-[:RETWEETED|LIKED]->() }
RETURN count(*) AS sharers, count(CASE WHEN EXISTS { (user)-[:FOLLOWS]->() } THEN 1 END) AS who_follow
