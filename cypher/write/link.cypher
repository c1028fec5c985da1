// $rows: [user, target, time or null, weight or null], each pair once. The user is made as in users.cypher.
// A repeated link keeps its earliest time, or with $renews its latest.
UNWIND %{rows} AS row
MATCH (target:%{label} {id: row[1]})
MERGE (user:User {id: row[0]})
ON CREATE SET user.name = row[0]
MERGE (user)-[link:%{type}]->(target)
SET link.at = CASE WHEN link.at IS NULL OR (row[2] > link.at) = $renews THEN row[2] ELSE link.at END,
    link.weight = coalesce(row[3], link.weight)
