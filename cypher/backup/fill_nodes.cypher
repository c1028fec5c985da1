// $rows: as from nodes.cypher, for nodes that exist and are bare.
UNWIND $rows AS row
MATCH (node) WHERE id(node) = row[0]
SET node:$(row[1]), node = row[2]
