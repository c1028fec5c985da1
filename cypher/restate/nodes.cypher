// The internal ids of the users or posts with the ids $ids, without the erased.
UNWIND $ids AS id
MATCH (node:%{label} {id: id}) WHERE NOT node:SimGraphErased
RETURN collect(id(node)) AS nodes
