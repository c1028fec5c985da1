"""A running server, short of HTTP. The engine is touched only on the event loop; Neo4j only off it."""
