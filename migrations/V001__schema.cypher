// The state comes first: it marks the database as SimGraph's before any shared label is touched.
CREATE CONSTRAINT simgraph_state IF NOT EXISTS FOR (n:SimGraphState) REQUIRE n.id IS UNIQUE;
MERGE (state:SimGraphState {id: 0})
SET state.locked = true
WITH state WHERE state.epoch IS NULL
SET state.epoch = randomUUID(), state.seq = 0, state.basis = 0, state.clock = coalesce(state.clock, 'live');

CREATE CONSTRAINT simgraph_user IF NOT EXISTS FOR (n:User) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT simgraph_post IF NOT EXISTS FOR (n:Post) REQUIRE n.id IS UNIQUE;
CREATE RANGE INDEX simgraph_post_at IF NOT EXISTS FOR (n:Post) ON (n.at);

CREATE CONSTRAINT simgraph_change IF NOT EXISTS FOR (n:SimGraphChange) REQUIRE n.seq IS UNIQUE;
CREATE CONSTRAINT simgraph_tombstone IF NOT EXISTS FOR (n:SimGraphTombstone) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT simgraph_receipt IF NOT EXISTS FOR (n:SimGraphReceipt) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT simgraph_lock IF NOT EXISTS FOR (n:SimGraphLock) REQUIRE n.id IS UNIQUE;

// GDS refuses to project a type that the database has never held.
CALL db.createRelationshipType('FOLLOWS');
CALL db.createRelationshipType('SIMILAR');
