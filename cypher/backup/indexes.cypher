// The statements that create the other indexes. Every new store has the two lookup indexes.
SHOW INDEXES YIELD type, owningConstraint, createStatement
WHERE type <> 'LOOKUP' AND owningConstraint IS NULL
RETURN collect(createStatement) AS statements
