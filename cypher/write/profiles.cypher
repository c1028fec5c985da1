// $rows: [user, properties to set (null removes one), hashtags to add]
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
SET user += row[1]
WITH user, [tag IN row[2] WHERE NOT tag IN coalesce(user.hashtags, [])] AS tags
WHERE tags <> []
SET user.hashtags = coalesce(user.hashtags, []) + tags
