"""What who-to-follow reads beyond the network."""

from collections.abc import Callable

import numpy as np

from simgraph.models.accounts.profiles import Entries, Facts, Subjects
from simgraph.network.ids import Ids
from simgraph.store.database import Database
from simgraph.store.loading import ids_held, in_chunks
from simgraph.store.queries import query


def stored_facts(database: Database, users: Ids) -> Facts:
    """Read the weights and hashtags of these users, in their numbering. The other facts stay empty."""

    def read(name: str, key_of: Callable[[str], int | None]) -> Entries:
        parts = []
        for record in in_chunks(database, query(f"accounts/{name}"), nodes, name):
            rows = [(users.find(user), key_of(key), value) for user, key, value in record["rows"]]
            known = np.array([row for row in rows if None not in row], np.float64).reshape(-1, 3)
            parts.append(Entries(known[:, 0].astype(np.int32), known[:, 1].astype(np.int32), known[:, 2]))
        return Entries.joined(*parts)

    with ids_held(database):
        nodes, tags = database.one("load/user_nodes")["nodes"], Ids()
        hashtags = Subjects(read("hashtags", tags.add), [f"#{tag}" for tag in tags])
        return Facts(weights=read("weights", users.find), hashtags=hashtags)
