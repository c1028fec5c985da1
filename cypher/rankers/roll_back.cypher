// Goes back to what the live ranker replaced: another ranker, or (null) the blend. No row if none is live.
MATCH (state:SimGraphState {id: 0})
MATCH (live:SimGraphRanker {version: state.ranker})
OPTIONAL MATCH (former:SimGraphRanker {version: live.replaces})
SET state.ranker = former.version
RETURN live.version AS withdrawn, former.version AS version
