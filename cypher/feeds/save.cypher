// Stores $settings, or null for a deletion, as the next version of the feed $name. It keeps the last $keep
// that stand. $mentions has the tombstones that the ids in $settings would get.
CALL () { OPTIONAL MATCH (known:SimGraphFeed {name: $name}) RETURN coalesce(max(known.version), 0) + 1 AS version }
CREATE (:SimGraphFeed {
  id: version + ' ' + $name, name: $name, version: version, settings: $settings, mentions: $mentions
})
WITH version
CALL () {
  MATCH (old:SimGraphFeed {name: $name})
  WITH old ORDER BY old.version DESC
  WITH collect(old) AS all
  WITH all, [feed IN all WHERE feed.withdrawn IS NULL] AS standing
  FOREACH (feed IN [feed IN all WHERE feed.withdrawn] + standing[$keep..] | DELETE feed)
  FOREACH (feed IN CASE WHEN size(standing) > $keep THEN [standing[$keep - 1]] END | SET feed.oldest = true)
}
RETURN version
