// Whether the post $id has an author. An erased one takes the post along in the purge.
RETURN EXISTS { (:Post {id: $id})<-[:POSTED]-() } AS has_author
