// New edges from the native builder: parallel lists of internal node ids and scores.
UNWIND range(0, size($sources) - 1) AS i
MATCH (user) WHERE id(user) = $sources[i]
MATCH (other) WHERE id(other) = $targets[i]
CREATE (user)-[:SIMILAR {score: $scores[i]}]->(other)
