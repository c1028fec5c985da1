CREATE CONSTRAINT simgraph_stream IF NOT EXISTS FOR (n:SimGraphStream) REQUIRE n.id IS UNIQUE;
CREATE RANGE INDEX simgraph_tombstone_at IF NOT EXISTS FOR (n:SimGraphTombstone) ON (n.at);
