// $rows: [bubble, name]
UNWIND $rows AS row
MATCH (bubble:Bubble {id: row[0]})
SET bubble.name = row[1]
