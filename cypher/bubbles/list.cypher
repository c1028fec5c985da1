// Every bubble, largest first, with the topics that set it apart and its best-connected members.
MATCH (bubble:Bubble)
RETURN bubble.id AS id, bubble.size AS size, bubble.inside AS inside,
  COLLECT {
    MATCH (bubble)-[link:DISCUSSES]->(topic)
    RETURN {id: topic.id, name: topic.name, share: link.share} ORDER BY link.rank
  } AS topics,
  COLLECT {
    MATCH (bubble)-[link:LED_BY]->(user)
    WHERE coalesce(user.opted_out, user.suspended) IS NULL AND NOT user:SimGraphErased
    RETURN {user: user.id, name: user.name} ORDER BY link.rank
  } AS members
ORDER BY size DESC, id
