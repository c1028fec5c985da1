"""A client for SimGraph's REST API, and a sender that empties a site's outbox into it."""

from simgraph_client.client import Client
from simgraph_client.errors import AccessError, NotFoundError, RefusedError, SimGraphError, UnavailableError
from simgraph_client.sender import Outbox, Row, Sender
from simgraph_client.shapes import Event, Item, Page, Ranked, Suggestion
from simgraph_client.sqlite import SqliteOutbox

__all__ = [
    "AccessError",
    "Client",
    "Event",
    "Item",
    "NotFoundError",
    "Outbox",
    "Page",
    "Ranked",
    "RefusedError",
    "Row",
    "Sender",
    "SimGraphError",
    "SqliteOutbox",
    "Suggestion",
    "UnavailableError",
]
