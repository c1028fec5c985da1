// $rows: [user, target, time or null, weight or null], by internal node ids, each pair once.
// A repeated link keeps its earliest time, or with $renews its latest.
// The store puts each kind of link in the place of LINK.
UNWIND $rows AS row
MATCH (user) WHERE id(user) = row[0]
MATCH (target) WHERE id(target) = row[1]
MERGE (user)-[link:LINK]->(target)
SET link.at = CASE WHEN link.at IS NULL OR (row[2] > link.at) = $renews THEN row[2] ELSE link.at END,
    link.weight = coalesce(row[3], link.weight)
