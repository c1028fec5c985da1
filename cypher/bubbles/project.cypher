// An undirected GDS graph of ties, from parallel lists. Drop it afterwards with similar/drop_projection.
UNWIND range(0, size($sources) - 1) AS i
WITH gds.graph.project(
  $projection, $sources[i], $targets[i],
  {relationshipProperties: {weight: $weights[i]}}, {undirectedRelationshipTypes: ['*'], readConcurrency: 1}
) AS graph
RETURN graph.nodeCount AS nodes
