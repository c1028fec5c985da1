// The graph that node_similarity.cypher reads.
CALL gds.graph.project('baseline', ['User', 'Post'], 'RETWEETED') YIELD relationshipCount
RETURN relationshipCount
