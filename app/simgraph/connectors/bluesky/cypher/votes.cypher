// $rows: [reader, weight]. Shares each weight among the reader's follows, or among $fewest if they are fewer.
UNWIND $rows AS row
MATCH (reader:User {id: row[0]})
WITH reader, row[1] AS weight, COUNT { (reader)-[:FOLLOWS]->() } AS follows
MATCH (reader)-[:FOLLOWS]->(account)
WITH account, sum(weight / CASE WHEN follows > $fewest THEN follows ELSE $fewest END) AS votes
ORDER BY votes DESC LIMIT $limit
RETURN collect([account.id, votes]) AS votes
