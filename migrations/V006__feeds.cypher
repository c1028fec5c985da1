// An import kept columns of these names as texts. The names now have a meaning, so the texts move aside.
UNWIND ['discoverable', 'interests'] AS key
MATCH (user:User) WHERE user[key] IS :: STRING NOT NULL
WITH user, key, CASE WHEN user['profile_' + key] IS NULL THEN 'profile_' ELSE 'profile_profile_' END AS prefix
SET user[prefix + key] = user[key]
REMOVE user[key];

CREATE CONSTRAINT simgraph_feed IF NOT EXISTS FOR (n:SimGraphFeed) REQUIRE n.id IS UNIQUE;

CREATE CONSTRAINT simgraph_topic IF NOT EXISTS FOR (n:Topic) REQUIRE n.id IS UNIQUE;

// Topics and bubbles had no record of their last run. Their ids were under 200 and 100.
MATCH (state:SimGraphState {id: 0})
WITH state, COUNT { (:Topic) } AS topics
SET state.topics = coalesce(state.topics, CASE
      WHEN topics > 0 THEN '{"settings": {"count": ' + topics + '}, "next_id": 200}'
      WHEN EXISTS { (:SimGraphTopics) } THEN '{"next_id": 200}' END),
    state.bubbles = coalesce(state.bubbles, CASE WHEN EXISTS { (:Bubble) } THEN '{"next_id": 100}' END);
