// Up to $limit posts by erased users that have no tombstone yet.
MATCH (user:SimGraphErased)-[:POSTED]->(post) WHERE NOT post:SimGraphErased
WITH post LIMIT $limit
RETURN collect(post.id) AS posts
