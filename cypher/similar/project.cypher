// Step 1 of the Cypher builder: a GDS projection of the graph whose hops give the candidates.
// scratch projects FOLLOWS. crossfold and update project SIMILAR, which keeps the old graph in view
// while its edges are replaced. Drop it afterwards with drop_projection.cypher.
//   :param {projection: 'hops', type: 'FOLLOWS'}
CALL gds.graph.project($projection, 'User', $type, {readConcurrency: 2})
YIELD nodeCount, relationshipCount
RETURN nodeCount, relationshipCount
