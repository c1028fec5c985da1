// The $limit users who match $text by id, or whose handle has all of its $words. A whole id or handle is always
// among them. The best connected come first, so that a bare name does not hide a real account.
// Whoever has opted out or is suspended is found only by their whole id or handle.
MATCH (user:User)
WITH user, toLower(user.name) AS name
WHERE (user.id = $text OR all(word IN $words WHERE name CONTAINS word)) AND NOT user:SimGraphErased
WITH user, name, user.id = $text AS is_id, user.id = $text OR name = $handle AS is_whole
WHERE is_whole OR coalesce(user.opted_out, user.suspended) IS NULL
WITH user, name, is_id, is_whole, COUNT { (user)--() } AS ties
ORDER BY is_whole DESC, ties DESC, name STARTS WITH $handle DESC, size(name), name LIMIT $limit
RETURN user.id AS id, user.name AS name
ORDER BY is_id DESC, is_whole AND EXISTS { (user)-[:POSTED|RETWEETED|LIKED|FOLLOWS]->() } DESC, ties DESC,
  is_whole DESC, toLower(user.name) STARTS WITH $handle DESC, size(user.name), toLower(user.name)
