// $edges: the internal ids of the edges that the native builder dropped.
UNWIND $edges AS id
MATCH ()-[edge:SIMILAR]->() WHERE id(edge) = id
DELETE edge
