// Deletes those of the users in $rows of whom nothing is left but a name and what was computed.
UNWIND $rows AS id
MATCH (user:User {id: id})
WHERE NOT user:SimGraphReader|SimGraphErased AND coalesce(user.opted_out, user.suspended, user.trusted, user.joined, user.hashtags,
    user.discoverable, user.interests) IS NULL
  AND all(key IN keys(user) WHERE key IN ['id', 'name'] OR NOT user[key] IS :: STRING)
  AND NOT EXISTS { (user)-[:POSTED|RETWEETED|LIKED|SAW|VIEWED|VIEWING|CLICKED|BOOKMARKED|WANTS_MORE|WANTS_LESS]->() }
  AND NOT EXISTS { (user)-[:SNOOZES|FOLLOWS|BLOCKS|MUTES|DISMISSED]-() }
DETACH DELETE user
RETURN collect(id) AS users
