// When the feed's live ranker was stored; null while the fixed blend serves.
MATCH (state:SimGraphState {id: 0})
OPTIONAL MATCH (ranker:SimGraphRanker {slot: 'ranker', version: state.ranker})
RETURN max(ranker.at) AS at
