// Views move from a SAW relationship each into lists, which name a post by a serial number. See cypher/views/add.
CREATE RANGE INDEX simgraph_post_serial IF NOT EXISTS FOR (n:Post) ON (n.serial);

MATCH (state:SimGraphState {id: 0})
SET state.serials = coalesce(state.serials, 0);

// Counting is free, and spares a database without views the search.
MATCH ()-[:SAW]->()
WITH count(*) AS total WHERE total > 0
MATCH (post:Post) WHERE post.serial IS NULL AND EXISTS { (post)<-[:SAW]-() }
CALL (post) {
  MATCH (state:SimGraphState {id: 0})
  SET state.serials = state.serials + 1
  SET post.serial = state.serials
  WITH post WHERE post.at IS NULL
  MATCH (post)<-[view:SAW]-()
  WITH post, max(coalesce(view.at, 4294967295)) AS latest
  SET post.seen_at = latest
} IN TRANSACTIONS OF 2000 ROWS;

// The lists have no room for the weight that an import can give, so such a view stays as it is.
MATCH ()-[:SAW]->()
WITH count(*) AS total WHERE total > 0
MATCH (user:User)
UNWIND range(1, COUNT { (user)-[:SAW]->() }, 120) AS _
CALL (user) {
  MATCH (user)-[view:SAW]->(post) WHERE view.weight IS NULL
  WITH view, post LIMIT 120
  WITH collect(view) AS views, collect(post.serial) AS posts, collect(coalesce(view.at, 4294967295)) AS times
  WHERE views <> []
  CREATE (user)-[:VIEWED]->(:SimGraphViews {posts: posts, times: times, until: timestamp() / 1000})
  FOREACH (view IN views | DELETE view)
} IN TRANSACTIONS OF 100 ROWS;

// Whether any follow has a weight. Otherwise who-to-follow need not search for those.
MATCH (state:SimGraphState {id: 0}) WHERE state.has_weights IS NULL
SET state.has_weights = EXISTS { MATCH ()-[follow:FOLLOWS]->() WHERE follow.weight IS NOT NULL };
