// $rows: user ids. Browser captions a node with its name, so the id stands in until a handle is known.
UNWIND %{rows} AS id
MERGE (user:User {id: id})
ON CREATE SET user.name = id
