// The handles of the users $ids.
UNWIND $ids AS id
MATCH (user:User {id: id})
RETURN id, user.name AS name
