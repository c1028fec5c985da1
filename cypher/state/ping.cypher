// Answers once the database, not only its port, is up.
RETURN 1 AS one
