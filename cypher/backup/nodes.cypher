// Every node but those of the change log, which names erased ids. A scan gives them by rising internal id.
MATCH (node) WHERE NOT node:SimGraphChange
RETURN id(node) AS id, labels(node) AS labels, properties(node) AS properties
