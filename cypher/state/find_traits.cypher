// Adds the traits that imported rows have given the network. Events bring theirs through log/append.
MATCH (state:SimGraphState {id: 0})
SET state.locked = true
WITH state, coalesce(state.traits, []) AS had
SET state.traits = [trait IN ['restricted_post', 'restricted_account', 'known_author'] WHERE CASE
  WHEN trait IN had THEN true
  WHEN trait = 'known_author' THEN EXISTS { ()-[:POSTED]->() }
  WHEN trait = 'restricted_post' THEN EXISTS { MATCH (post:Post) WHERE post.hidden OR post.group IS NOT NULL }
  ELSE EXISTS { ()-[:BLOCKS]->() } OR EXISTS { MATCH (user:User) WHERE user.opted_out } END]
