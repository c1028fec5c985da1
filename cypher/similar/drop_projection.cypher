// The last step of the Cypher builder: frees a projection's memory, if it exists.
//   :param {projection: 'hops'}
CALL gds.graph.drop($projection, false) YIELD graphName
RETURN graphName
