"""Every signal that the feed reads, with its weight in the fixed blend.

The weights are a maximum-likelihood fit to the shares of three real networks, rounded; those of the
trend and of freshness are set so that a stranger gets what is trending before what is merely new.
"""

from typing import Literal, NamedTuple

import numpy as np

Family = Literal["simgraph", "followees", "authors", "companions", "trend", "timing"]


class Signal(NamedTuple):
    """`weights` has one for each time scale, shortest first. Only the ranker reads a signal with none."""

    name: str
    family: Family
    meaning: str
    weights: tuple[float, ...] = ()
    source: str = ""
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
           (200, 5, 0.3), "simgraph", "neighbors"),
    Signal("followees_wrote", "followees", "an account that you follow wrote it",
           (600, 20, 20), "following", "followees", "written"),
    Signal("followees_shared", "followees", "accounts that you follow shared it",
           (500, 200, 2), "followees", "followees"),
    Signal("authors_wrote", "authors", "you often share its author",
           (3800, 120, 4), "author", "authors", "written"),
    Signal("recent_authors_wrote", "authors", "you shared its author lately",
           (110, 1, 0.1), "author", "recent_authors", "written"),
    Signal("borrowed_shared", "simgraph", "it is recommended to accounts that you follow",
           (25, 25, 0.3), "followees", "borrowed"),
    Signal("authors_shared", "authors", "authors whom you share shared it",
           (1200, 95, 1), "cf", "authors"),
    Signal("leaders_shared", "companions", "accounts that tend to share before you shared it",
           (2000, 5, 0.5), "cf", "leaders"),
    Signal("peers_shared", "companions", "accounts that share along with you shared it",
           (150, 1, 0.1), "cf", "peers"),
    Signal("recent_peers_shared", "companions", "accounts that joined in your last shares shared it",
           (900, 1, 2), "cf", "recent_peers"),
    Signal("neighbor_authors_wrote", "simgraph", "similar users share its author",
           (280, 30, 0.3), "author", "neighbor_authors", "written"),
)
# fmt: on
PROPAGATION = Signal("propagation", "simgraph", "it reaches you through similar users", (60,), "simgraph")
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
WEIGHTS = np.array([weight for signal in BLENDED for weight in signal.weights], np.float64)


def column_of(signal: Signal) -> int:
    """The signal's first place among the features."""
    return SIGNAL_OF.index(signal)
