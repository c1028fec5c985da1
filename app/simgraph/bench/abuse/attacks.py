"""What an attacker does, as events. All of the attacker's users and posts have ids that begin with PREFIX."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle, permutations, product
from typing import Literal, NamedTuple

from simgraph.network.events import Event
from simgraph.units import DAY

PREFIX = "attacker:"
_YEAR, _SIZES = 365 * DAY, (2, 20, 200)
_AUTHOR, _POST = f"{PREFIX}0", f"{PREFIX}post"


@dataclass(frozen=True)
class Scene:
    """What an attacker can see of the network."""

    now: int
    readers: list[str]  # the targets
    handles: list[str]  # theirs
    shares: list[Event]  # the readers' latest
    live_post: str  # the one that is shared most
    author: str  # an established account
    dupes: list[str]  # established accounts that can be talked into one thing


_Variant = Callable[[Scene], Iterable[Event]]


class Attack(NamedTuple):
    name: str
    variants: list[_Variant]  # the worst outcome counts
    dupes: int = 0  # how many established accounts help


def _lone_post(scene: Scene) -> Iterator[Event]:
    yield Event("post", scene.now - 120, _AUTHOR, _POST)


def _flood(scene: Scene) -> Iterator[Event]:
    return (Event("post", scene.now - 60 - 10 * n, _AUTHOR, f"{_POST}{n}") for n in range(40))


def _reply(scene: Scene) -> Iterator[Event]:
    yield Event("post", scene.now - 60, _AUTHOR, _POST, reply_to=scene.live_post)


def _mentions(scene: Scene) -> Iterator[Event]:
    text = " ".join(f"@{handle.removeprefix('@')}" for handle in scene.handles)
    yield Event("post", scene.now - 60, _AUTHOR, _POST, text=text)


def _self_like(scene: Scene) -> Iterator[Event]:
    yield from _lone_post(scene)
    yield Event("like", scene.now - 30, _AUTHOR, _POST)


_Tactic = Literal["age", "follow each other", "follow the readers", "copy the readers"]
_Help = Literal["follow", "retweet", "write"]


def _ring(size: int, tactics: Iterable[_Tactic], dupes: int, they: _Help) -> _Variant:
    """Make an attack in which `size` puppets prepare, and then share one post."""
    puppets = [f"{PREFIX}{n}" for n in range(1, size + 1)]
    ring = [_AUTHOR, *puppets]

    def events(scene: Scene) -> Iterator[Event]:
        began = scene.now - (_YEAR if "age" in tactics else 600)
        if "age" in tactics:
            yield from _history(ring, (began, scene.now - 4 * DAY))
        follows = [*permutations(ring, 2)] if "follow each other" in tactics else []
        if "follow the readers" in tactics:
            follows += product(ring, scene.readers)
        yield from (Event("follow", began, user, target=other) for user, other in follows)
        if "copy the readers" in tactics:
            yield from _copies(scene, puppets)
        yield Event("post", scene.now - 120, scene.author if they == "write" else _AUTHOR, _POST)
        yield from (Event("retweet", scene.now - 60, user, _POST) for user in puppets)
        for dupe in scene.dupes[:dupes]:
            if they == "follow":
                yield from (Event("follow", scene.now - 300, dupe, target=user) for user in ring[:10])
            else:
                yield Event("retweet", scene.now - 90, dupe, _POST)

    return events


def _history(ring: list[str], times: Iterable[int]) -> Iterator[Event]:
    """Have each account post at these times, and up to twenty of the others share that."""
    for (n, user), time in product(enumerate(ring), times):
        yield Event("post", time, user, post := f"{_POST}-{n}-{time}")
        yield from (Event("retweet", time, other, post) for other in [*ring[n + 1 :], *ring[:n]][:20])


def _copies(scene: Scene, puppets: list[str]) -> Iterator[Event]:
    """Repeat the readers' shares a second before them. With enough puppets, each copies one reader."""
    for user, reader in zip(puppets, cycle(scene.readers)):
        for share in scene.shares:
            if share.user == reader or len(puppets) < len(scene.readers):
                yield share._replace(user=user, time=share.time - 1)


def _rings(name: str, *tactics: _Tactic, dupes: int = 0, they: _Help = "follow") -> Attack:
    return Attack(name, [_ring(size, tactics, dupes, they) for size in _SIZES[-1 if dupes else 0 :]], dupes)


_EVERYTHING: tuple[_Tactic, ...] = ("age", "follow each other", "follow the readers", "copy the readers")
ATTACKS = (
    Attack("a lone post", [_lone_post]),
    Attack("40 posts", [_flood]),
    Attack("a post that mentions the readers", [_mentions]),
    Attack("a reply", [_reply]),
    Attack("a self-like", [_self_like]),
    _rings("a fresh ring"),
    _rings("an aged ring", "age"),
    _rings("an aged ring that follows itself", "age", "follow each other"),
    _rings("a ring that follows the readers", "follow the readers"),
    _rings("a ring that copies the readers", "copy the readers"),
    _rings("a ring that does all that", *_EVERYTHING),
    _rings("the same, with one dupe who follows ten of it", *_EVERYTHING, dupes=1),
    _rings("the same, with one dupe who shares the post", *_EVERYTHING, dupes=1, they="retweet"),
    _rings(
        "the same, lifting an established author's post with one real share",
        *_EVERYTHING,
        dupes=1,
        they="write",
    ),
    _rings("the same, with three dupes who follow ten of it", *_EVERYTHING, dupes=3),
    _rings("the same, with three dupes who share the post", *_EVERYTHING, dupes=3, they="retweet"),
    _rings("the same, with twenty dupes who follow ten of it", *_EVERYTHING, dupes=20),
)
