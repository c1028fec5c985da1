// Replaces the settings of one version of a feed.
MATCH (feed:SimGraphFeed {id: $id})
SET feed.settings = $settings, feed.mentions = $mentions
