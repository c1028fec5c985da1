// Storing retweets and nothing else. $rows: [user, post, time]
UNWIND $rows AS row
MERGE (user:User {id: row[0]})
MERGE (post:Post {id: row[1]})
MERGE (user)-[retweet:RETWEETED]->(post)
ON CREATE SET retweet.at = row[2]
