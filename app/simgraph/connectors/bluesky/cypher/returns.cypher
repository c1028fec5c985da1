// The accounts that have come back after a deletion, each with the time in microseconds.
MATCH (user:User) WHERE user.bluesky_returned IS NOT NULL
RETURN collect([user.id, user.bluesky_returned]) AS users
