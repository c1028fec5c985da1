// Replaces the bubbles' links to topics. $rows: [bubble, topic, share, rank]
CALL () { MATCH (:Bubble)-[old:DISCUSSES]->() DELETE old }
UNWIND $rows AS row
MATCH (bubble:Bubble {id: row[0]}), (topic:Topic {id: row[1]})
CREATE (bubble)-[:DISCUSSES {share: row[2], rank: row[3]}]->(topic)
