// The statements that create the constraints, each with its index.
SHOW CONSTRAINTS YIELD createStatement
RETURN collect(createStatement) AS statements
