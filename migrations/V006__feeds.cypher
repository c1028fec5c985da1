// An import kept columns of these names as texts. The names now have a meaning, so the texts move aside.
UNWIND ['discoverable', 'interests'] AS key
MATCH (user:User) WHERE user[key] IS :: STRING NOT NULL
WITH user, key, CASE WHEN user['profile_' + key] IS NULL THEN 'profile_' ELSE 'profile_profile_' END AS prefix
SET user[prefix + key] = user[key]
REMOVE user[key];

CREATE CONSTRAINT simgraph_feed IF NOT EXISTS FOR (n:SimGraphFeed) REQUIRE n.id IS UNIQUE;
