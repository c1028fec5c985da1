// $rows: [user, properties to set]
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
SET user += row[1]
