// Which of the hashes $ids belong to something erased.
UNWIND $ids AS id
MATCH (:SimGraphTombstone {id: id})
RETURN collect(id) AS erased
