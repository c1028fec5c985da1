"""What a post model is, what it may read, and the steps that several models have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from simgraph.compiled import kernel
from simgraph.models.propagation.scores import Scores
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Flags, Floats, Longs, Numbers, top_k
from simgraph.network.network import Network
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays, Rows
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


class PostFilter(Protocol):
    """The filter of the user whom a ranking is for, as a model sees it."""

    @property
    def user(self) -> int:
        """The user's number, or NOBODY for an unknown one."""

    @property
    def public_shares(self) -> Rows:
        """User → (post, time) for the shares that a reason may reveal. It may hold expired posts too."""

    def may_see(self, posts: Numbers) -> Flags:
        """Flag the posts that pass. The engine does so anyway; a model needs it only before its own cut."""

    def may_hear_of(self, users: Numbers) -> Flags:
        """Flag the accounts that may be named to this reader."""


class Reason(NamedTuple):
    """What a reader may be told about why a post is shown."""

    source: Source
    accounts: list[int]  # up to MOST_REASONS, strongest first


class Attribution(TypedDict):
    signal: str
    meaning: str
    share: Annotated[float, Field(description="Its part of the fixed blend, from 0 to 1.")]
    factor: Annotated[float, Field(description="What the score was multiplied by on its account.")]


class Scored(NamedTuple):
    """Distinct posts with their scores."""

    posts: Numbers
    scores: Floats
    # Gives the reasons for any of these posts, where a model can do so from what it found while scoring.
    reasons: Callable[[Numbers], list[Reason]] | None = None

    def part(self, which: slice | Flags | Longs) -> "Scored":
        return Scored(self.posts[which], self.scores[which], self.reasons)


class PostModel(ABC):
    """A scorer of posts for a reader. It is built once from a Context, which then changes under it."""

    serves_cold_start = False  # whether it has posts for an unknown user
    takes_page_rules = False  # a published method is served as it was published

    @abstractmethod
    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        """Score the posts that it has an opinion on; only the best `depth` that pass the filter are used."""

    @abstractmethod
    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        """Give a reason for each post."""

    def attributions(self, post_filter: PostFilter, post: int, settings: FeedSettings) -> list[Attribution]:
        """List the signals behind a post's score, strongest first, if the model has several."""
        return []


def accounts_behind(
    post_filter: PostFilter, posts: Numbers, accounts: Numbers, strengths: Floats, posts_of: Rows
) -> list[list[int]]:
    """Name for each post the strongest of `accounts` that have it in their row of `posts_of`."""
    ordered = accounts[np.argsort(-strengths, kind="stable")]
    found = _first_holders(posts, ordered[post_filter.may_hear_of(ordered)], posts_of.arrays)
    return [row[1 : 1 + row[0]] for row in found.tolist()]


@kernel
def _first_holders(posts: Numbers, accounts: Numbers, posts_of: RowArrays) -> Numbers:
    """Fill a (posts, 1 + MOST_REASONS) array: how many of the accounts have each post, then the first.

    `accounts` is in order of preference, and `posts_of` has a row for each user.
    """
    spans, keys, _ = posts_of
    found = np.zeros((len(posts), 1 + MOST_REASONS), np.int32)
    for account in accounts:
        if spans[account, START] == spans[account, END]:
            continue
        for i in range(len(posts)):
            if found[i, 0] < MOST_REASONS and place_of(spans, keys, account, posts[i]) >= 0:
                found[i, 0] += 1
                found[i, found[i, 0]] = account
    return found


def followees_to_read(network: Network, window: Window, user: int, most: int) -> Numbers:
    """List the user's followees or, of more than `most`, those who last wrote or shared a live post."""
    followees = network.follows.keys(user).copy()
    if len(followees) <= most:
        return followees
    latest = np.full(len(followees), -np.inf)
    for rows in (window.written, window.shared):
        places = np.repeat(np.arange(len(followees)), rows.sizes(followees))
        np.maximum.at(latest, places, rows.entries(followees)[2])
    (active,) = (latest > -np.inf).nonzero()
    return followees[active[top_k(latest[active], most)]]


@kernel
def decayed_count(times: Floats, now: float, half_life: float, grain: float) -> float:
    """Count shares, each halving in weight with each half-life of its age: Σ 2^(−age / half_life).

    With a `grain`, each term is rounded to a multiple of it, so that the sum is the same in any order.
    `times` is (shares,).
    """
    count = 0.0
    for time in times:
        halvings = max(now - time, 0.0) / half_life
        # Rankings compare scores as float32, in which shares past 100 halvings would all count as none.
        term = np.exp2(-halvings) if halvings < 100 else 2.0**-100 / halvings
        count += np.rint(term / grain) * grain if grain else term
    return count
