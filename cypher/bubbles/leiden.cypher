// The community of each node of the projection. A seed decides the result only on one thread.
CALL gds.leiden.stream($projection, {
  relationshipWeightProperty: 'weight', gamma: $resolution, randomSeed: $seed, concurrency: 1, logProgress: false
}) YIELD nodeId, communityId
RETURN collect(nodeId) AS nodes, collect(communityId) AS communities
