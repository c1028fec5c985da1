// $rows: [user, target, time or null, weight or null], each pair once. The user is made as in users.cypher.
// A repeated link keeps its earliest time, or with $renews its latest.
// The store puts a kind of link in the place of LINK, and User or Post in that of Target.
UNWIND $rows AS row
MATCH (target:Target {id: row[1]})
MERGE (user:User {id: row[0]})
ON CREATE SET user.name = row[0]
MERGE (user)-[link:LINK]->(target)
SET link.at = CASE WHEN link.at IS NULL OR (row[2] > link.at) = $renews THEN row[2] ELSE link.at END,
    link.weight = coalesce(row[3], link.weight)
