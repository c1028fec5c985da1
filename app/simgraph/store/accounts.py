"""What who-to-follow reads beyond the network."""

from collections.abc import Callable

import numpy as np

from simgraph.models.accounts.profiles import Entries, Facts, Subjects
from simgraph.network.ids import Ids
from simgraph.store.database import Database
from simgraph.store.loading import ids_held, in_chunks, posts_after
from simgraph.store.queries import query
from simgraph.store.state import read_state


def stored_facts(database: Database, users: Ids, horizon: float) -> Facts:
    """Read the weights and hashtags of these users, in their numbering. The other facts stay empty."""

    def read(name: str, nodes: list[int], key_of: Callable[[str], int | None]) -> Entries:
        parts = []
        for record in in_chunks(database, query(f"accounts/{name}"), nodes, name.replace("_", " ")):
            rows = [(users.find(user), key_of(key), value) for user, key, value in record["rows"]]
            known = np.array([row for row in rows if None not in row], np.float64).reshape(-1, 3)
            parts.append(Entries(known[:, 0].astype(np.int32), known[:, 1].astype(np.int32), known[:, 2]))
        return Entries.joined(*parts)

    with ids_held(database):
        people, posts, tags = database.one("load/user_nodes")["nodes"], posts_after(database, horizon), Ids()
        uses = Entries.joined(read("hashtags", people, tags.add), read("post_hashtags", posts, tags.add))
        # The search for weights passes over every follow.
        weights = read("weights", people if read_state(database).has_weights else [], users.find)
        return Facts(weights=weights, hashtags=Subjects(uses, [f"#{tag}" for tag in tags]))
