// The $limit users who best match $text: by id, by handle, by a handle's start, then by any part of it.
// Whoever has opted out or is suspended is found only by their whole id or handle.
WITH toLower($handle) AS wanted
MATCH (user:User)
WITH user, wanted, toLower(user.name) AS name
WHERE (user.id = $text OR name CONTAINS wanted) AND NOT user:SimGraphErased
WITH user, CASE WHEN user.id = $text THEN 0 WHEN name = wanted THEN 1 WHEN name STARTS WITH wanted THEN 2 ELSE 3 END AS fit
WHERE fit < 2 OR coalesce(user.opted_out, user.suspended) IS NULL
RETURN user.id AS id, user.name AS name
ORDER BY fit, size(name), name LIMIT $limit
