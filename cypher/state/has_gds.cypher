// Whether the procedure that the Cypher builder needs is installed and allowed.
SHOW PROCEDURES EXECUTABLE YIELD name
WHERE name = 'gds.bfs.stream'
RETURN count(*) > 0 AS present
