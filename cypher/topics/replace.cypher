// $topics: the properties of each new topic. The old ones have no relationships left.
CALL () { MATCH (old:Topic) DETACH DELETE old }
UNWIND $topics AS properties
CREATE (topic:Topic)
SET topic = properties
