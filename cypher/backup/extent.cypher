// The number of nodes, and one more than the highest internal id of a relationship.
CALL () { MATCH () RETURN count(*) AS nodes }
CALL () { MATCH ()-[link]->() RETURN coalesce(max(id(link)) + 1, 0) AS link_ids }
RETURN nodes, link_ids
