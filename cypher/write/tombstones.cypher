// $rows: hashes of erased ids.
UNWIND $rows AS id
MERGE (:SimGraphTombstone {id: id})
