// Each count is read from Neo4j's own counters, at no cost.
CALL () { MATCH (:User) RETURN count(*) AS users }
CALL () { MATCH (:Post) RETURN count(*) AS posts }
CALL () { MATCH (:User)-[:FOLLOWS]->() RETURN count(*) AS follows }
CALL () { MATCH (:User)-[:RETWEETED]->() RETURN count(*) AS retweets }
CALL () { MATCH (:User)-[:LIKED]->() RETURN count(*) AS likes }
CALL () { MATCH (:User)-[:SIMILAR]->() RETURN count(*) AS similar }
CALL () { MATCH (:User)-[:PROB]->() RETURN count(*) AS prob }
RETURN users, posts, follows, retweets, likes, similar, prob
