// Withdraws the live version of the feed $name. No row if it has none, or if the one before is forgotten.
MATCH (feed:SimGraphFeed {name: $name}) WHERE feed.withdrawn IS NULL
WITH feed ORDER BY feed.version DESC LIMIT 1
WITH feed WHERE feed.oldest IS NULL
SET feed.withdrawn = true
RETURN feed.version AS withdrawn
