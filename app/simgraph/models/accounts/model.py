"""What a who-to-follow model is."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from simgraph.models.accounts.sparse import Sparse
from simgraph.network.arrays import Flags, Numbers


class Seeker(NamedTuple):
    """Whom suggestions are for."""

    user: int
    ties: Sparse  # as they are now, even where a model was fitted before
    may_follow: Callable[[Numbers], Flags]  # the one filter; a model needs it only before a cut of its own

    def best(self, scored: Sparse, count: int) -> Sparse:
        """The best accounts that pass the filter, in any order."""
        # The filter seldom removes more than the user's own ties, so try it on few before paying for all.
        few = scored.best(2 * count + len(self.ties.keys))
        allowed = few.where(self.may_follow(few.keys))
        if len(allowed.keys) < count and len(few.keys) < len(scored.keys):
            allowed = scored.where(self.may_follow(scored.keys))
        return allowed.best(count)


class AccountModel(Protocol):
    """Made from a Graph, which then changes under it. Making one reads only the graph's snapshots."""

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        """Score the accounts that it has an opinion on. The best `depth` that pass the filter are used."""
