// [user, target, time] for those of the pairs $rows that have a link of this kind.
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
MATCH (target:%{label} {id: row[1]})
CALL (user, target) { MATCH (user)-[link:%{type}]->(target) RETURN link.at AS at }
RETURN collect([row[0], row[1], at]) AS rows
