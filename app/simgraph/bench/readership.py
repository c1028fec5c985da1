"""A Bluesky feed's memory, with 2,000 readers, through seven days of an invented stream.

Only the most followed accounts act. They alone are many times what the budget can follow, and the rest of
the network's messages would be sifted out. Look-ups are answered on the spot, so that days pass in minutes.
With the `demo` preset, the accounts and the budget's room are a quarter as large.
"""

import asyncio
import hashlib
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import batched, islice
from threading import Event, Thread
from typing import Any

import psutil

from simgraph import progress
from simgraph.bench.captures import COLLECTIONS, MIX, tid
from simgraph.bench.figures import Figure, at_most
from simgraph.bench.load import Load
from simgraph.bench.reading import feed_requests
from simgraph.bench.traffic import Target, megabytes_of, serving
from simgraph.config import sizing
from simgraph.config.home import BESIDE_A_STREAM, Home
from simgraph.config.settings import Settings
from simgraph.connectors.bluesky import reader_store
from simgraph.connectors.bluesky.admission import Limits
from simgraph.connectors.bluesky.budget import plan_circle
from simgraph.connectors.bluesky.circle import Circle
from simgraph.connectors.bluesky.deletions import Deletions
from simgraph.connectors.bluesky.intake import Intake
from simgraph.connectors.bluesky.position import Position
from simgraph.connectors.bluesky.streaming import StreamOptions, prepare_stream
from simgraph.connectors.bluesky.upkeep import Upkeep
from simgraph.errors import SimGraphError
from simgraph.files.platforms.jetstream import MICROS, POSTS, Message, Translator, creation
from simgraph.jobs.demo import scratch_home
from simgraph.jobs.status import clock
from simgraph.store.state import totals

_URL = "ws://invented"
_READERS, _ACTIVE, _ACCOUNTS = 2_000, 8_000, 1_000_000
_MEAN_FOLLOWS = 300
_MESSAGES_A_DAY = 43  # of each account, as 500 a second are of a million
_HOUR, _DAYS, _HOURS_A_PLAN = 3_600, 7, 6
_MOST_REFUSALS = 120
_KINDS = ("like", "post", "repost", "follow", "block")


def run(load: Load) -> Iterator[Figure]:
    start, peaks = int(time.time()) - _DAYS * 24 * _HOUR, {}
    part, process_mb = 1 / 4 if load.preset == "demo" else 1, sizing.memory_mb("serve", sizing.Size())
    budget = round(process_mb + part * (Settings.model_fields["bluesky_budget_mb"].default - process_mb))
    settings: dict[str, Any] = {"bluesky_hostname": "feed.test", "bluesky_budget_mb": budget}
    with scratch_home(load.settings, is_brief=False, **BESIDE_A_STREAM, **settings) as home:
        prepare_stream(home, StreamOptions(_URL))
        clock(home, "archive")
        stream, refusals = _Stream(home, start, part), 0
        with (
            serving(home, **settings) as server,
            progress.task("Living through the days", _DAYS * 24) as advance,
        ):
            neo4j, feeds = (
                psutil.Process(home.server.status().pid),
                feed_requests(server, stream.readers, "feed"),
            )
            for day in range(1, _DAYS + 1):
                with _Peak(psutil.Process(), neo4j) as peak:
                    for hour in range((day - 1) * 24, day * 24):
                        stream.live_through(start + hour * _HOUR, plans=hour % _HOURS_A_PLAN == 0)
                        advance(1)
                    refusals += _rebuild_and_read(server, feeds)
                peaks[day], held = peak.megabytes, totals(home.database)
                yield Figure(f"day {day}: peak of all processes", peak.megabytes, "MB")
                for name, process in (
                    ("server", server.process),
                    ("stream", psutil.Process()),
                    ("Neo4j", neo4j),
                ):
                    yield Figure(f"day {day}: {name}", megabytes_of(process), "MB")
                yield Figure(f"day {day}: accounts in the circle", stream.circle.count_followed(), "accounts")
                yield Figure(f"day {day}: shares held", held["likes"] + held["retweets"], "shares")
                yield Figure(f"day {day}: days kept", stream.days_kept, "days")
        reloads = (home.settings.home / "serve.log").read_text().count("reloaded the network")
    yield Figure("refusals by a server that was behind", refusals, "refusals")
    yield at_most("reloads, which take twice the memory", reloads, "reloads", 0)
    yield at_most("all processes at their peak", max(peaks.values()), "MB", 4_096)
    yield at_most(f"day {_DAYS} against day {_DAYS - 1}", peaks[_DAYS] / peaks[_DAYS - 1], "×", 1.05)


def _rebuild_and_read(server: Target, feeds: Iterator[bytes]) -> int:
    """Rebuild, ask for some feeds, and count the refusals. A server may lag behind such quick days."""
    for refusals in range(_MOST_REFUSALS):
        with suppress(SimGraphError):
            asyncio.run(server.run_job("rebuild"))
            asyncio.run(server.flood(islice(feeds, 200), 1))
            return refusals
        time.sleep(1)
    raise SimGraphError(f"The server refused {_MOST_REFUSALS} times in a row.")


class _Stream:
    """The stream's own parts, with its readers enrolled, which take invented messages without a socket."""

    def __init__(self, home: Home, start: int, part: float) -> None:
        self._home, self._chance, self.circle = home, random.Random(0), Circle()
        self._intake = Intake(home, Limits(Translator(), self.circle, True, Deletions()))
        self._upkeep = Upkeep(home, self._intake)
        self._position = Position(self._intake.stored, _URL, self._intake.retention)
        self.readers = [_did(-1 - reader) for reader in range(int(_READERS * part))]
        self._accounts = _ACCOUNTS * part
        self._actors = [*self.readers, *map(_did, range(int(_ACTIVE * part)))]
        reader_store.enrol(home.database, dict.fromkeys(self.readers), as_members=False)
        self.circle.readers = dict.fromkeys(self.readers, 1.0)
        with progress.task("Enrolling", len(self.readers)) as advance:
            for some in batched(self.readers, 10, strict=False):
                counts = (min(int(self._chance.expovariate(1 / _MEAN_FOLLOWS)), 2_000) for _ in some)
                whose = (reader for reader, count in zip(some, counts, strict=True) for _ in range(count))
                follows = [self._message(one, "follow", start * MICROS + n) for n, one in enumerate(whose)]
                self._intake.take_fetched(follows, "repository", {})
                advance(len(some))

    @property
    def days_kept(self) -> float:
        return self._intake.kept_seconds / (24 * _HOUR)

    def live_through(self, hour: int, *, plans: bool) -> None:
        intake, chance, count = self._intake, self._chance, len(self._actors) * _MESSAGES_A_DAY // 24
        kinds = chance.choices(_KINDS, [MIX[kind] for kind in _KINDS], k=count)
        times = range(hour * MICROS, (hour + _HOUR) * MICROS, _HOUR * MICROS // count)
        messages = map(self._message, chance.choices(self._actors, k=count), kinds, times, strict=False)
        for place, batch in enumerate(map(list, batched(messages, 15_000, strict=False))):
            reached = self._position.after(intake.stored, batch)
            reached.pruned_at = self._upkeep.pruned_at or reached.pruned_at
            intake.take(batch, reached)
            if plans and place == 0:
                self._upkeep.finish(reached)
                plan_circle(self._home, intake, self.circle)
        awaited, intake.awaited = [post.split("/") for post in intake.awaited], []
        intake.take_fetched([self._post(uri[2], uri[4], hour * MICROS) for uri in awaited], "appview", {})

    def _message(self, account: str, kind: str, micros: int) -> Message:
        chance = self._chance
        if kind == "post":
            parent = {"reply": {"parent": self._subject(micros)}} if chance.random() < 0.45 else {}
            return self._post(account, tid(micros), micros, parent)
        subject = (
            self._subject(micros)
            if kind in ("like", "repost")
            else _did(int(self._accounts * chance.random() ** 4))
        )
        return creation(account, COLLECTIONS[kind], tid(micros), micros, {"subject": subject})

    def _subject(self, micros: int) -> dict[str, str]:
        """Choose a post. Its author is far more often a popular one, and it is some hours old."""
        hour = int(micros / MICROS / _HOUR - self._chance.expovariate(1 / 6))
        author = _did(int(self._accounts * self._chance.random() ** 8))
        return {"uri": f"at://{author}/{POSTS}/{_key_at(hour)}"}

    def _post(self, author: str, key: str, micros: int, more: dict[str, Any] | None = None) -> Message:
        text = " ".join(f"word{int(50_000 * self._chance.random() ** 3)}" for _ in range(15))
        return creation(author, POSTS, key, micros, {"text": text, "langs": ["en"], **(more or {})})


class _Peak:
    """The most memory that some processes and their children have had together, during the block."""

    def __init__(self, *processes: psutil.Process) -> None:
        self._processes, self._has_ended, self.megabytes = processes, Event(), 0.0

    def __enter__(self) -> _Peak:
        Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended.set()

    def _watch(self) -> None:
        while not self._has_ended.wait(1):
            with suppress(psutil.Error):
                children = (child for one in self._processes for child in one.children(recursive=True))
                self.megabytes = max(self.megabytes, sum(map(megabytes_of, {*self._processes, *children})))


def _did(account: int) -> str:
    return f"did:plc:{hashlib.blake2b(str(account).encode(), digest_size=12).hexdigest()}"


@cache
def _key_at(hour: int) -> str:
    return tid(hour * _HOUR * MICROS)
