// The newest version of each feed that has not been rolled back. Its `settings` are null if it is a deletion.
MATCH (feed:SimGraphFeed) WHERE feed.withdrawn IS NULL
WITH feed ORDER BY feed.version DESC
WITH feed.name AS name, head(collect(feed)) AS feed
RETURN name, feed.version AS version, feed.settings AS settings ORDER BY name
