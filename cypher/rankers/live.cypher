// The ranker that serves; no row while the fixed blend does.
MATCH (state:SimGraphState {id: 0})
MATCH (ranker:SimGraphRanker {version: state.ranker})
RETURN ranker.version AS version, ranker.text AS text, ranker.features AS features
