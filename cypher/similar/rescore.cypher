// New scores from the native builder: parallel lists of internal relationship ids and scores.
UNWIND range(0, size($edges) - 1) AS i
MATCH ()-[edge:SIMILAR]->() WHERE id(edge) = $edges[i]
SET edge.score = $scores[i]
