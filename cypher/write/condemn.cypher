// $rows: ids of erased users or posts (Target), marked here and purged later in batches.
UNWIND $rows AS id
MATCH (node:Target {id: id})
SET node:SimGraphErased
