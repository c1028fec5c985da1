// $rows: [user, the handle that listed them or null, the `joined` that enrolling gave them or null]
UNWIND $rows AS row
MATCH (user:User {id: row[0]}) WHERE NOT user:SimGraphErased
SET user.bluesky_days = coalesce(user.bluesky_days + toInteger(user.bluesky_seen / 86400 < $now / 86400), 1)
SET user:SimGraphReader, user.bluesky_seen = $now,
    user.bluesky_listed_as = row[1], user.bluesky_met = coalesce(row[2], user.bluesky_met)
RETURN collect(user.id) AS users
