// The internal ids of all users. The other queries here take such ids a chunk at a time, and answer with
// one row of lists, since Bolt is quick with lists and slow with rows.
MATCH (user:User)
RETURN collect(id(user)) AS nodes
