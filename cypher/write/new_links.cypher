// An import's short cut, at twice the speed of MERGE: creates the links that do not exist yet, and returns
// the rest as link.cypher takes them. $groups: [user, [[user, target, time, weight], ...]] by internal ids
UNWIND $groups AS group
MATCH (user) WHERE id(user) = group[0]
WITH user, group, COLLECT { MATCH (user)-[:%{type}]->(target) RETURN id(target) } AS had
CALL (user, group, had) {
  UNWIND group[1] AS row
  WITH row WHERE NOT row[1] IN had
  MATCH (target) WHERE id(target) = row[1]
  CREATE (user)-[:%{type} {at: row[2], weight: row[3]}]->(target)
}
UNWIND CASE WHEN had <> [] THEN group[1] END AS row
WITH user, row WHERE row[1] IN had AND coalesce(row[2], row[3]) IS NOT NULL
MATCH (target) WHERE id(target) = row[1]
RETURN collect([user.id, target.id, row[2], row[3]]) AS existing
