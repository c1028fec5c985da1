// $rows: as from links.cypher.
UNWIND $rows AS row
MATCH (source) WHERE id(source) = row[0]
MATCH (target) WHERE id(target) = row[1]
CREATE (source)-[link:$(row[2])]->(target)
SET link = row[3]
