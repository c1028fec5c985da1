// How many relationships of one type there are, from Neo4j's own counter.
MATCH ()-[:%{type}]->()
RETURN count(*) AS count
