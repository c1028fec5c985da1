// $rows: [user, bubble or null]
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
SET user.bubble = row[1]
