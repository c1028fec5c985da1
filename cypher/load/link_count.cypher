// How many relationships of one type (LINK) there are, from Neo4j's own counter.
MATCH ()-[:LINK]->()
RETURN count(*) AS count
