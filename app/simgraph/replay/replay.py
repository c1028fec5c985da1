"""The engine run over a stretch of history, stopping wherever a question is to be asked."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple

import numpy as np

from simgraph import progress
from simgraph.choices import Strategy
from simgraph.engine.engine import Engine
from simgraph.engine.filter import Filter
from simgraph.engine.forgetting import forget
from simgraph.engine.state import State
from simgraph.models.lifetimes import Lifetimes
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.models.settings import FeedSettings
from simgraph.models.similarity.builder import NativeBuilder
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.arrays import Floats, Numbers, edges_where, kth_largest
from simgraph.network.events import Event
from simgraph.network.network import Network
from simgraph.network.past import OldShares, horizon_at
from simgraph.network.rows import Rows
from simgraph.replay.history import History, Shares
from simgraph.units import DAY

DEPTH = 100  # a share of a post that ranks lower is a miss
_FORGETTING_SECONDS = DAY
METRICS = ("hit@1", "hit@10", "hit@30", "mrr")


class ReplaySettings(Lifetimes):
    similarity: SimilaritySettings = SimilaritySettings()
    propagation: PropagationSettings = PropagationSettings()


class Query(NamedTuple):
    """A test case, in which `post_filter.user` is about to share `post`."""

    post_filter: Filter
    post: int
    time: float


class Stopwatch:
    """Wall time, added up by name."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.seconds[name] += perf_counter() - started


def similar_users(
    network: Network, settings: SimilaritySettings, strategy: Strategy = "scratch", old: Rows | None = None
) -> Rows:
    """Build a network's SIMILAR edges in memory, from scratch or by updating `old`."""
    if settings.stories and not network.story.any():
        progress.note("No post has a story here, so each counts alone. `evaluate stories` finds them first.")
    return NativeBuilder.of(network, settings).build(strategy, old or Rows(network.capacity[0]))


class Replay:
    """An engine as it stood before `start`, with the SIMILAR edges built there unless they are given.

    The edges stay as they are while it runs. `watch` has the time of the "graph" and of "propagation".
    With `each_second`, shares are propagated as they come, as in a server; without, only before a question,
    which is quicker and agrees within the threshold's bound.
    """

    def __init__(
        self,
        history: History,
        start: float,
        settings: ReplaySettings,
        similar: Rows | None = None,
        *,
        each_second: bool = False,
    ) -> None:
        self.start, self.settings, self.watch = start, settings, Stopwatch()
        self.listeners: list[tuple[str, Callable[[Event], object]]] = []
        self.listening = Stopwatch()
        # With postponing, a later share must not slip into a turn that was already due.
        self._each_second = each_second or settings.propagation.delta_seconds > 0
        self._history = history
        network = history.before(start)
        with self.watch.timing("graph"):
            self.similar = similar or similar_users(network, settings.similarity)
        self.state = State(network, self.similar, start, settings.lifetime, settings.propagation)
        self.state.use_stories(history.network.story)  # each follows from earlier posts alone
        # Likes are public here, so that the baseline `following` counts them too.
        self.engine = Engine(self.state, FeedSettings(public_likes=True))
        self._events = history.events(start)
        self._next = next(self._events, None)
        self._forgot_at = -math.inf

    def past(self) -> History:
        """Give all that a model may be fitted on."""
        return History(self._history.before(self.start))

    def run_to(self, moment: float) -> None:
        """Apply every event before this second and none of it: their order within a second is unknown."""
        self._apply_before(moment)
        self.state.advance(moment)
        if moment - self._forgot_at >= _FORGETTING_SECONDS:
            self._forget(moment)
        self._settle()

    def run_through(self, moment: float) -> None:
        """Apply the events of this second too, and leave nothing postponed."""
        self._apply_before(moment + 1)
        self.state.advance(moment)
        self.state.settle(postponed_too=True)

    def queries(self, shares: Shares, description: str = "Replaying") -> Iterator[Query]:
        """Stop at the time of each of these shares, before any event of that second."""
        with progress.task(description, len(shares.times)) as advance:
            for user, post, time in zip(*(column.tolist() for column in shares), strict=True):
                self.run_to(time)
                yield Query(self.engine.filter_for(user), post, time)
                advance(1)

    def _apply_before(self, moment: float) -> None:
        state = self.state
        while (event := self._next) and event.time < moment:
            if event.time > state.window.now:
                state.advance(event.time)
                if self._each_second:
                    self._settle()
            state.apply(event)
            for name, listener in self.listeners:
                with self.listening.timing(name):
                    listener(event)
            self._next = next(self._events, None)

    def _forget(self, now: float) -> None:
        """Let old posts leave, as in a server. They keep their numbers, which are those of the history."""
        network, settings, self._forgot_at = self.state.network, self.settings, now
        times = network.at[~np.isnan(network.at)]
        last_held = kth_largest(np.append(times, -np.inf), settings.recent_posts + 1)
        if (horizon := horizon_at(now - settings.recency, last_held)) > network.past.horizon:
            for _ in forget(self.state, horizon):
                pass
            users, posts, times = self._history.between(-math.inf, now)
            old = Rows.of(
                network.capacity[0], *edges_where((users, posts, times), network.at[posts] <= horizon)
            )
            self.state.use_old_shares(OldShares.of(old, network.author))

    def _settle(self) -> None:
        with self.watch.timing("propagation"):
            self.state.settle()


def sampled(shares: Shares, count: int, seed: int) -> Shares:
    """Draw at most `count` of the shares, still in order of time."""
    return shares.part(np.sort(np.random.default_rng(seed).permutation(len(shares.times))[:count]))


def rank_in(posts: Numbers, post: int) -> float:
    """Give a post's place in a ranking, from 1, or infinity if it is not there."""
    (place,) = (posts == post).nonzero()
    return float(place[0] + 1) if len(place) else np.inf


def per_query(ranks: Floats) -> Floats:
    """Give a row for each of METRICS, whose mean is that metric."""
    return np.array([ranks <= 1, ranks <= 10, ranks <= 30, 1 / ranks])
