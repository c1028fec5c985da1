// [user, hashtag, 1] for the imported hashtags of the users with the internal ids $nodes.
UNWIND $nodes AS node
MATCH (user) WHERE id(user) = node
UNWIND user.hashtags AS tag
RETURN collect([user.id, tag, 1]) AS rows
