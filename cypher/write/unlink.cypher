// $rows: [user, target]. The store puts a kind of link in the place of LINK, and User or Post in that of Target.
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
MATCH (target:Target {id: row[1]})
CALL (user, target) { MATCH (user)-[link:LINK]->(target) DELETE link }
