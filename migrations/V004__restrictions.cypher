// Whether the network has restricted posts or accounts, and knows authors.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
WITH state, coalesce(state.traits, []) AS had
SET state.traits = [trait IN ['restricted_post', 'restricted_account', 'known_author'] WHERE CASE
  WHEN trait IN had THEN true
  WHEN trait = 'known_author' THEN EXISTS { ()-[:POSTED]->() }
  WHEN trait = 'restricted_post' THEN EXISTS { MATCH (post:Post) WHERE post.hidden OR post.group IS NOT NULL }
  ELSE EXISTS { ()-[:BLOCKS]->() } OR EXISTS { MATCH (user:User) WHERE user.opted_out } END];

// The time that servers have counted, by which they prune.
MATCH (state:SimGraphState {id: 0})
SET state.steady_time = coalesce(state.steady_time, timestamp() / 1000.0);

// The stream made this user for posts whose author it did not name.
MATCH (user:User {id: ''})
DETACH DELETE user;

// These results listed users and words of posts, which an erasure did not reach. The records are JSON, in
// which no text can hold a bare quotation mark.
MATCH (job:SimGraphJob) WHERE job.record CONTAINS '"result":{"items":'
WITH job, CASE WHEN job.record CONTAINS '"kind":"bubbles"' THEN '"method":' ELSE '"posts":' END AS next
SET job.record = split(job.record, '"items":')[0] + next + last(split(job.record, '],' + next));
