// The internal id of each user or post with one of the ids $ids, or -1 where there is none.
RETURN [id IN $ids | coalesce(head(COLLECT { MATCH (node:%{label} {id: id}) RETURN id(node) }), -1)] AS nodes
