"""Every signal that the feed reads, with its weight in the fixed blend.

The weights follow a maximum-likelihood fit to the shares of three real networks, rounded.
"""

from typing import Literal, NamedTuple

import numpy as np

from simgraph.models.posts import Source
from simgraph.network.arrays import Floats

Family = Literal["simgraph", "followees", "authors", "companions", "trend", "timing"]


class Signal(NamedTuple):
    """`weights` has one for each time scale, shortest first. Only the ranker reads a signal with none."""

    name: str
    family: Family
    meaning: str
    weights: tuple[float, ...] = ()
    source: Source = "fresh"
    circle: str = ""
    act: Literal["shared", "written"] = "shared"

    @property
    def features(self) -> list[str]:
        if len(self.weights) <= 1:
            return [self.name]
        return [f"{self.name}_{scale}" for scale in ("short", "medium", "long")]


# fmt: off
# What a circle of accounts shared or wrote. The first that has something on a post names its source.
OF_CIRCLES = (
    Signal("neighbors_shared", "simgraph", "similar users shared it",
           (400, 5, 0.2), "simgraph", "neighbors"),
    Signal("followees_wrote", "followees", "an account that you follow wrote it",
           (300, 30, 4), "following", "followees", "written"),
    Signal("followees_shared", "followees", "accounts that you follow shared it",
           (250, 120, 1), "followees", "followees"),
    Signal("authors_wrote", "authors", "you have shared its author",
           (2500, 90, 6), "author", "authors", "written"),
    Signal("borrowed_shared", "simgraph", "it is recommended to accounts that you follow",
           (10, 10, 0.3), "followees", "borrowed"),
    Signal("leaders_shared", "companions", "accounts that tend to share before you shared it",
           (4000, 3, 0.2), "cf", "leaders"),
    Signal("peers_shared", "companions", "accounts that joined in your latest shares shared it",
           (800, 1, 1), "cf", "peers"),
)
# fmt: on
PROPAGATION = Signal("propagation", "simgraph", "it reaches you through similar users", (50,), "simgraph")
HEAT = Signal("heat", "trend", "it is being shared widely", (0.15, 0.03, 0.01), "trending")
FRESHNESS = Signal("freshness", "timing", "it is new", (0.05, 0.003, 0.001), "fresh")
BLENDED = (*OF_CIRCLES, PROPAGATION, HEAT, FRESHNESS)

DETAILS = (
    Signal("shares", "trend", "how often it was shared"),
    Signal("credited_shares", "trend", "how often established accounts shared it"),
    Signal("quiet_for", "timing", "the time since it was last shared"),
    Signal("reader_idle_for", "timing", "the time since your last share"),
    Signal("published_since_reader", "timing", "whether it appeared after your last share"),
    Signal("shared_since_reader", "timing", "whether it was shared after your last share"),
    Signal("reader_shares", "authors", "how much you share"),
    Signal("reader_follows", "followees", "how many accounts you follow"),
    Signal("author_posts", "authors", "how much its author posts"),
    Signal("author_reach", "authors", "how widely its author's posts are shared"),
    Signal("author_follows", "followees", "how many accounts its author follows"),
    Signal("author_follows_reader", "followees", "whether its author follows you"),
)
BLEND = Signal("blend", "simgraph", "the blend's own score")
BEHIND_BEST = Signal("behind_best", "simgraph", "how the blend compares it with your best post")

SIGNALS = (*BLENDED, *DETAILS, BLEND, BEHIND_BEST)
FEATURES = [feature for signal in SIGNALS for feature in signal.features]
SIGNAL_OF = [signal for signal in SIGNALS for _ in signal.features]
WEIGHTS: Floats = np.array([weight for signal in BLENDED for weight in signal.weights], np.float64)


def _with_freshness(weights: tuple[float, float, float]) -> Floats:
    return np.concatenate([WEIGHTS[: -len(weights)], weights])


# A stranger gets what is trending before what is merely new.
WEIGHTS_FOR_STRANGERS = _with_freshness((5e-5, 3e-6, 1e-6))
# A ranker can tell which of the newest posts will do well, so more of them are put before it.
WEIGHTS_UNDER_RANKER = _with_freshness((1, 0.003, 0.001))


def column_of(signal: Signal) -> int:
    """The signal's first place among the features."""
    return SIGNAL_OF.index(signal)
