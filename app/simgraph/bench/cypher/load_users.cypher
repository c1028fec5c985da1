// The usual way to import: LOAD CSV with MERGE, nodes first so that links need only MATCH.
LOAD CSV WITH HEADERS FROM 'file:///users.csv' AS row
CALL (row) { MERGE (:User {id: row.user}) } IN TRANSACTIONS OF 10000 ROWS
