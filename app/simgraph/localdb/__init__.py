"""Installs, starts and stops a home's own Neo4j."""
