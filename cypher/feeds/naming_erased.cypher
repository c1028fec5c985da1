// The versions of feeds that name an erased user or post, with the tombstones of those.
MATCH (feed:SimGraphFeed)
UNWIND feed.mentions AS id
MATCH (:SimGraphTombstone {id: id})
RETURN feed.id AS id, feed.settings AS settings, collect(id) AS erased
