// Stores a ranker of the feed under the next version, makes it the live one, and forgets all but the
// last $keep and the one that it replaces. $values: its text, features and report.
MATCH (state:SimGraphState {id: 0})
CALL () { OPTIONAL MATCH (known:SimGraphRanker) RETURN coalesce(max(known.version), 0) + 1 AS version }
CREATE (ranker:SimGraphRanker {version: version, replaces: state.ranker, at: timestamp() / 1000})
SET ranker += $values, state.ranker = version
WITH ranker
CALL (ranker) {
  MATCH (old:SimGraphRanker)
  WHERE old.version <= ranker.version - $keep AND old.version <> coalesce(ranker.replaces, 0)
  DELETE old
}
RETURN ranker.version AS version
