"""What one would do with Neo4j alone, for `simadmin bench` to compare against."""

import os
from pathlib import Path

from simgraph.store.database import Database
from simgraph.store.queries import query

_QUERIES = Path(__file__).with_name("cypher")


def load_csv(database: Database) -> None:
    """Import the generator's tables from the server's import folder, with LOAD CSV."""
    for table in ("users", "posts", "follows", "retweets"):
        database.run(query(_QUERIES / f"load_{table}"))


def node_similarity(database: Database, neighbors: int) -> None:
    """Write each user's most similar users with GDS's node similarity."""
    database.run(query(_QUERIES / "project_retweets"))
    database.run(query(_QUERIES / "node_similarity"), top=neighbors, threads=min(os.cpu_count() or 1, 4))


def one_hop_feed(database: Database, user: str, since: float) -> int:
    """Ask for a user's feed in one Cypher query, and return its length."""
    return len(database.run(query(_QUERIES / "one_hop_feed"), user=user, since=since))


def merge_retweets(database: Database, rows: list[tuple[str, str, int]]) -> None:
    database.run(query(_QUERIES / "merge_retweets"), rows=rows)
