// GDS's own similarity graph: plain Jaccard with no hop limit, the $top best for each user.
CALL gds.nodeSimilarity.write('baseline', {
  topK: $top, concurrency: $threads, writeRelationshipType: 'SIMILAR', writeProperty: 'score'
})
YIELD relationshipsWritten
RETURN relationshipsWritten
