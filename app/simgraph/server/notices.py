"""The one way in which a server's parts hear of a change, once the log follower has applied it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from simgraph.network.events import Event


@dataclass(frozen=True)
class EventsApplied:
    seq: int
    events: list[Event]


@dataclass(frozen=True)
class Reloaded:
    """The engine is a new one, with its own numbers for users and posts."""

    seq: int


@dataclass(frozen=True)
class Revised:
    """A pruning or a small import has changed the engine in place."""

    seq: int


@dataclass(frozen=True)
class GraphChanged:
    """The engine has new SIMILAR edges."""


@dataclass(frozen=True)
class TopicsChanged:
    """The topics have been learned anew, and the engine has each post's."""


@dataclass(frozen=True)
class RankerChanged:
    """Another trained model is live, for the feed or for who-to-follow."""


@dataclass(frozen=True)
class ProbReplaced:
    """`simadmin propagate` has written PROB edges."""


Notice = EventsApplied | Reloaded | Revised | GraphChanged | TopicsChanged | RankerChanged | ProbReplaced


class Notices:
    """The subscribers, which are called on the event loop in the log's order and must return at once."""

    def __init__(self) -> None:
        self._subscribers: defaultdict[type, list[Callable[[Any], None]]] = defaultdict(list)

    def subscribe[Kind: Notice](self, kind: type[Kind], subscriber: Callable[[Kind], None]) -> None:
        self._subscribers[kind].append(subscriber)

    def publish(self, notice: Notice) -> None:
        for subscriber in self._subscribers[type(notice)]:
            subscriber(notice)
