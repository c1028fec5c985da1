// $topics: the properties of each topic. One that exists keeps its relationships.
UNWIND $topics AS properties
MERGE (topic:Topic {id: properties.id})
SET topic = properties
