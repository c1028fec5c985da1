// Ends the enrolment of the reader $id, and deletes the follows that were kept for it, with their dismissals.
MATCH (user:User:SimGraphReader {id: $id})
SET user.joined = nullIf(user.joined, user.bluesky_met)
REMOVE user:SimGraphReader, user.bluesky_seen, user.bluesky_days, user.bluesky_fetched, user.bluesky_met,
  user.bluesky_listed_as
WITH user
MATCH (user)-[link:FOLLOWS|DISMISSED]->(other) WHERE (link.records IS NOT NULL AND link.imported IS NULL) OR link:DISMISSED
WITH user, link, type(link) AS relationship, other
DELETE link
RETURN user.id, relationship, other.id
