// An import kept columns of these names as texts. The names now have a meaning, so the texts move aside.
UNWIND ['suspended', 'trusted', 'joined'] AS key
MATCH (user:User) WHERE user[key] IS :: STRING NOT NULL
WITH user, key, CASE WHEN user['profile_' + key] IS NULL THEN 'profile_' ELSE 'profile_profile_' END AS prefix
SET user[prefix + key] = user[key]
REMOVE user[key];

// A Bluesky takedown was stored as an opt-out, with the same reason as a deactivation. Both become suspensions,
// which end when Bluesky says that the account is active.
MATCH (user:User) WHERE user.opted_out AND 'inactive' IN split(user.bluesky_withheld, ' ')
SET user.suspended = true, user.opted_out = nullIf(user.bluesky_withheld <> 'inactive', false)
SET user.bluesky_withheld = replace(user.bluesky_withheld, 'inactive', 'takendown')
WITH count(*) AS suspended WHERE suspended > 0
MATCH (state:SimGraphState {id: 0})
SET state.basis = state.basis + 1;
