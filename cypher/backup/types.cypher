// Every type of relationship that the database knows. db.relationshipTypes lists only those in use.
CALL db.stats.retrieve('TOKENS') YIELD data
RETURN data.relationshipTypes AS types
