// Takes the records from the posts of the user $id that are from the time $floor on. Others' shares stay.
MATCH (:User {id: $id})-[:POSTED]->(post) WHERE post.at >= $floor AND NOT post:SimGraphErased
SET post.awaited = true
REMOVE post.published, post.text
RETURN post.id, post.at
