"""The topics' names, which are the only words of any text that are kept apart from their posts."""

from typing import Any

from simgraph.models.topics.model import name_from
from simgraph.store import bubbles
from simgraph.store.database import Database
from simgraph.store.queries import query
from simgraph.store.state import locked


def properties_of(topic: int, terms: list[str]) -> dict[str, Any]:
    """Return the properties of a topic's node, which is named after its key terms."""
    return {"id": topic, "name": name_from(terms) or f"Topic {topic}", "terms": terms}


def forget_unused_terms(database: Database) -> None:
    """Remove the key terms that none of a topic's posts uses any more, from the bubbles' names too."""
    if found := database.run(query("topics/unused_terms")):
        topics = [properties_of(id_, [t for t in terms if t not in unused]) for id_, terms, unused in found]
        with locked(database) as (run, _):
            run(query("topics/rename"), topics=topics, old=[row["terms"] for row in found])
    bubbles.refresh_names(database)
