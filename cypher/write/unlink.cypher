// $rows: [user, target].
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
MATCH (target:%{label} {id: row[1]})
CALL (user, target) { MATCH (user)-[link:%{type}]->(target) DELETE link }
