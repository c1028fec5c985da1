"""A home's own Neo4j: its installation, start and stop."""
