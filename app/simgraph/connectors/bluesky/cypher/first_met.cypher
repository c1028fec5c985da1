// For those of $users who have no `joined`: the time of their first stored act, or else $now.
UNWIND $users AS id
OPTIONAL MATCH (user:User {id: id})
WITH id, user WHERE user.joined IS NULL
OPTIONAL MATCH (user)-[act:LIKED|RETWEETED|FOLLOWS]->()
WITH id, min(act.at) AS first
RETURN collect([id, coalesce(first, $now)]) AS users
