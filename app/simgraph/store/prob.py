"""Neo4j as a sink of PROB lists, and what `propagate` last solved each post from."""

from collections.abc import Iterable, Mapping

from simgraph.models.posts import Scored
from simgraph.network.network import Network
from simgraph.store.database import Database, Run
from simgraph.store.loading import Loader
from simgraph.store.log import Pace
from simgraph.store.queries import query

Lists = list[tuple[str, dict[str, float]]]  # each user's posts, and their scores


def named(network: Network, lists: Iterable[tuple[int, Scored]]) -> Lists:
    """Turn users' lists into ids, which another thread may write while the network changes."""
    return [
        (network.users[user], dict(zip(network.posts.named(best.posts), best.scores.tolist(), strict=True)))
        for user, best in lists
    ]


def replace(run: Run, lists: Lists) -> None:
    """Replace these users' PROB edges by their lists."""
    run(query("prob/replace"), rows=lists)


def holders(database: Database) -> list[str]:
    """List the users who have PROB edges."""
    return list(database.one("prob/holders")["users"])


def stamps(loader: Loader) -> dict[str, int]:
    """Read the loaded posts' stamps, which record what `propagate` last solved each from."""
    found = loader.columns(query("prob/stamps"), loader.posts.internal.tolist(), "posts")
    return dict(zip(found["ids"], found["stamps"], strict=True))


def stamp(database: Database, stamps: Mapping[str, int | None]) -> None:
    """Store these posts' stamps, in batches."""
    pace, rows = Pace(database), list(stamps.items())
    while rows:
        size = pace.size
        batch, rows = rows[:size], rows[size:]
        with pace.batch() as run:
            run(query("prob/stamp"), rows=batch)
