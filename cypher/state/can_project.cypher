// Makes and drops a projection of one edge. It fails where GDS is only a front for paid sessions, as on Aura.
WITH gds.graph.project($projection, 0, 1) AS graph
CALL gds.graph.drop(graph.graphName) YIELD graphName
RETURN graphName
