// $topics: the new properties of some topics. One whose terms are no longer $old has been learned anew.
UNWIND range(0, size($topics) - 1) AS i
MATCH (topic:Topic {id: $topics[i].id, terms: $old[i]})
SET topic += $topics[i]
