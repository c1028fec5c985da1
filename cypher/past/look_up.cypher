// What an engine must know of the posts $ids, which it lacks, before it applies an event about them.
// `older` has those that are from up to the time $horizon, or were until their publication came.
// `users` wrote or shared an old one that has been erased.
UNWIND $ids AS id
MATCH (post:Post {id: id})
WITH id, post, post:SimGraphErased AS is_erased, post.at <= $horizon OR post.sighted <= $horizon AS is_old
WITH collect(CASE WHEN NOT is_erased THEN id END) AS standing,
  collect(CASE WHEN is_old AND NOT is_erased THEN id END) AS older,
  collect(CASE WHEN is_old AND is_erased THEN post END) AS erased
RETURN standing, older,
  COLLECT { UNWIND erased AS post MATCH (post)<-[:POSTED|RETWEETED|LIKED]-(user) RETURN DISTINCT user.id } AS users
