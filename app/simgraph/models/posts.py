"""What a post model is, and what it may read."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from simgraph.models.propagation.scores import Scores
from simgraph.network.arrays import Flags, Floats, Numbers
from simgraph.network.network import Network
from simgraph.network.rows import Rows
from simgraph.network.window import Window

Source = Literal[
    "simgraph", "following", "followees", "author", "trending", "fresh", "cf", "bayes", "graphjet"
]

MOST_REASONS = 3


@dataclass(frozen=True)
class Context:
    """The engine's state, which models only read. The time is `window.now`."""

    network: Network
    window: Window
    scores: Scores


class Reader(Protocol):
    """Whom a ranking is for."""

    @property
    def user(self) -> int:
        """The user's number, or NOBODY for an unknown one."""

    @property
    def public_shares(self) -> Rows:
        """User → (post, time) for the shares that a reason may reveal. It may hold expired posts too."""

    def may_see(self, posts: Numbers) -> Flags:
        """The one filter. The engine applies it; a model needs it only before a cut of its own."""

    def may_hear_of(self, users: Numbers) -> Flags:
        """Which accounts may be named to this reader."""


class Scored(NamedTuple):
    """Distinct posts in any order, with their scores."""

    posts: Numbers
    scores: Floats


class Reason(NamedTuple):
    """What a reader may be told about why a post is shown."""

    source: Source
    accounts: list[int]  # up to MOST_REASONS, strongest first


class PostModel(Protocol):
    """Built once from a Context, which then changes under it."""

    serves_strangers: bool

    def score(self, reader: Reader, depth: int) -> Scored:
        """Score the posts that it has an opinion on; only the best `depth` that pass the filter are used."""

    def reasons(self, reader: Reader, posts: Numbers) -> list[Reason]:
        """One for each post."""
