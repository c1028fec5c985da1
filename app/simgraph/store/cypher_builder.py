"""The builder that works inside the database, from the files in `cypher/similar/`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Literal

from simgraph import progress
from simgraph.choices import Strategy
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.store.database import Database, QueryError
from simgraph.store.queries import query
from simgraph.store.state import totals

_USERS_A_BATCH = 25
_WORKERS = 2

# For the estimate: seconds a user, a (share, co-sharer) pair, and a relationship to project.
_USER_COST, _PAIR_COST, _PROJECTION_COST = 3e-3, 1e-6, 1e-6
# Beyond this many users, even listing them for an estimate is wasted.
_SURELY_TOO_MANY = 10_000


def estimated_seconds(database: Database, strategy: Strategy, users: Sequence[str] | None) -> float:
    """Estimate how long this builder would take for these users, or for everyone if None."""
    counts = totals(database)
    if (count := counts["users"] if users is None else len(users)) > _SURELY_TOO_MANY:
        return count * _USER_COST
    with_edges, without_edges = database.one("similar/users", users=users)
    pairs = database.one("similar/workload", users=with_edges + without_edges)["pairs"]
    types = ["FOLLOWS"] if strategy == "scratch" else ["FOLLOWS", "SIMILAR"]
    projected = sum(
        counts[type_.lower()]
        if users is None
        else database.run(query("similar/two_hop_count", type_), users=users)[0]["count"]
        for type_ in types
    )
    return float(
        len(with_edges + without_edges) * _USER_COST + pairs * _PAIR_COST + projected * _PROJECTION_COST
    )


class CypherBuilder:
    """A builder of SIMILAR edges that computes them inside Neo4j, a batch of users at a time."""

    def __init__(
        self, database: Database, settings: SimilaritySettings, check_lock: Callable[[], object]
    ) -> None:
        self._database, self._settings, self._check_lock = database, settings, check_lock
        self.candidates = settings.candidates_for(*database.one("similar/sharers_who_follow"))

    def build(self, strategy: Strategy, users: Sequence[str] | None) -> Counter[str]:
        """Rebuild the edges of these users, or of everyone, and count those added, changed and removed."""
        # Users are listed before the projections are made, since GDS fails on a node that is newer.
        with_edges, without_edges = self._database.one("similar/users", users=users)
        from_scratch: Literal["FOLLOWS"] | None = "FOLLOWS" if self.candidates == "follows" else None
        plans: dict[Strategy, list[tuple[list[str], str | None, int]]] = {
            "scratch": [(with_edges + without_edges, from_scratch, 2)],
            "crossfold": [(with_edges, "SIMILAR", 2), (without_edges, from_scratch, 2)],
            "update": [(with_edges, "SIMILAR", 1)],
            "keep": [],
        }
        with ExitStack() as projections:
            batches = []
            for some, relationship, hops in plans[strategy]:
                if some:
                    projection = relationship and projections.enter_context(
                        self._projected(relationship, None if users is None else some)
                    )
                    batches += [
                        (some[start : start + _USERS_A_BATCH], projection, hops)
                        for start in range(0, len(some), _USERS_A_BATCH)
                    ]
            return self._run(batches)

    def _run(self, batches: list[tuple[list[str], str | None, int]]) -> Counter[str]:
        counts: Counter[str] = Counter()
        with (
            progress.task("Building SIMILAR edges", len(batches)) as advance,
            ThreadPoolExecutor(_WORKERS) as pool,
        ):
            try:
                for changes in pool.map(lambda batch: self._rebuild(*batch), batches):
                    self._check_lock()
                    counts.update(changes)
                    advance(1)
            finally:
                pool.shutdown(cancel_futures=True)
        return counts

    def _rebuild(
        self, users: list[str], projection: str | None, hops: int, retries: int = 3
    ) -> dict[str, int]:
        settings = self._settings.model_dump(include={"tau", "max_neighbors", "stories"})
        try:
            found = self._database.run(
                query("similar/rebuild"), users=users, projection=projection, hops=hops, **settings
            )
        except QueryError as error:
            # Someone was purged between the computing and the writing.
            if retries and error.code.endswith("EntityNotFound"):
                return self._rebuild(users, projection, hops, retries - 1)
            raise
        return found[0].data() if found else {}

    @contextmanager
    def _projected(self, relationship: str, around: list[str] | None) -> Iterator[str]:
        name = f"simgraph-{relationship.lower()}"
        self._database.run(query("similar/drop_projection"), projection=name)  # a killed rebuild leaves one
        try:
            with progress.task(f"Projecting {relationship}"):
                if around is None:
                    self._database.run(query("similar/project"), projection=name, type=relationship)
                else:
                    text = query("similar/project_around", relationship)
                    self._database.run(text, projection=name, users=around)
            yield name
        finally:
            self._database.run(query("similar/drop_projection"), projection=name)
