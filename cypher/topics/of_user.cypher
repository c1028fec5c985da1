// The $limit topics that the user $id has most written about or shared lately, outside groups.
MATCH (:User {id: $id})-[:POSTED|RETWEETED|LIKED]->(post) WHERE coalesce(post.group, post.hidden, post.visibility) IS NULL
WITH DISTINCT post ORDER BY coalesce(post.at, 0) DESC LIMIT 1000
MATCH (post)-[:ABOUT]->(topic)
WITH topic, count(*) AS posts ORDER BY posts DESC, topic.id
WITH collect([topic, posts]) AS rows, sum(posts) AS total
UNWIND rows[..$limit] AS row
RETURN row[0].id AS id, row[0].name AS name, toFloat(row[1]) / total AS share
