// The Cypher builder finds the other posts of a story by it.
CREATE RANGE INDEX simgraph_post_story IF NOT EXISTS FOR (n:Post) ON (n.story);
