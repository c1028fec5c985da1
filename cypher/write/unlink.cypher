// $rows: [user, target]. LINK and Target are as in link.cypher.
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
MATCH (target:Target {id: row[1]})
CALL (user, target) { MATCH (user)-[link:LINK]->(target) DELETE link }
