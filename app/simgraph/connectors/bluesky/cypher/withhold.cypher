// $rows: [user, why they are opted out or suspended, as words, or null]. As a text, it survives an export.
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
SET user.bluesky_withheld = row[1]
