"""Writers and a reader that behave as a site would: a batch is sent again until it is acknowledged."""

import random
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any

import requests

from simgraph.bench.faults.ledger import Batch, Ledger, signature
from simgraph.bench.faults.site import TIMEOUT_SECONDS, Site
from simgraph.server.freshness import BEHIND_MESSAGE

WRITERS = 3
NO_ANSWER = 0
BEHIND = 1  # a 503 from a server that is catching up, as a reload on a busy machine makes it

_PAUSE_SECONDS = 0.1
_MIX = {
    "post": 10,
    "retweet": 40,
    "like": 20,
    "follow": 10,
    "undo": 18,
    "delete_post": 1.5,
    "delete_user": 0.5,
}


class Crowd:
    """Threads that send events and read feeds, and count the statuses of the answers."""

    def __init__(self, site: Site) -> None:
        self._site, self._leaving = site, threading.Event()
        self.reads: Counter[int] = Counter()  # by status
        self.writes = [Counter[int]() for _ in range(WRITERS)]
        self.slowest_refusal = 0.0
        self.events = 0

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Send and read during the block.

        On leaving, each writer still waits for the acknowledgement of its last batch.
        """
        with ThreadPoolExecutor(WRITERS + 1) as pool:
            working = [pool.submit(self._read, self._site.draw.random())]
            working += [
                pool.submit(self._write, writer, self._site.draw.random()) for writer in range(WRITERS)
            ]
            try:
                yield
            finally:
                self._leaving.set()
        for work in working:
            work.result()

    def all_get(self, status: int, times: int = 1) -> Callable[[], bool]:
        """Make a test of whether, from now on, every writer got `status` so many times and a read got 200."""
        before, reads = [writes[status] for writes in self.writes], self.reads[200]
        return lambda: (
            self.reads[200] > reads
            and all(
                writes[status] >= count + times for writes, count in zip(self.writes, before, strict=True)
            )
        )

    def _read(self, seed: float) -> None:
        draw = random.Random(seed)
        while not self._leaving.wait(_PAUSE_SECONDS / 2):
            self.reads[self._status_of(f"/v1/users/{draw.choice(self._site.users)}/recommendations")] += 1

    def _write(self, writer: int, seed: float) -> None:
        draw, ledger = random.Random(seed), self._site.ledger
        events = _events(draw, self._site.users[writer::WRITERS], self._site.posts, ledger)
        while not self._leaving.wait(_PAUSE_SECONDS):
            name, now = uuid.uuid4().hex, int(time.time())
            batch: Batch = [dict(zip(("type", "user", "target"), signature(name), strict=True))]
            batch = [event | {"time": now} for event in (*batch, *islice(events, draw.randint(1, 20)))]
            if not self._deliver(writer, name, batch):
                return
            ledger.batches[name] = batch
            self._site.posts += [event["post"] for event in batch if event["type"] == "post"]
            self.events += len(batch)

    def _deliver(self, writer: int, name: str, batch: Batch) -> bool:
        """Send a batch until it is acknowledged, and return whether it was."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self._leaving.is_set() or time.monotonic() < deadline:
            began = time.monotonic()
            status = self._status_of("/v1/events", batch, name)
            self.writes[writer][status] += 1
            if status == 200:
                return True
            self.slowest_refusal = max(self.slowest_refusal, time.monotonic() - began)
            time.sleep(2 * _PAUSE_SECONDS)
        return False

    def _status_of(self, path: str, batch: Batch | None = None, name: str = "") -> int:
        try:
            response = self._site.call(path, batch, name)
        except requests.RequestException:
            return NO_ANSWER
        return (
            BEHIND
            if response.status_code == 503 and BEHIND_MESSAGE in response.text
            else response.status_code
        )


def _events(
    draw: random.Random, own: list[str], posts: list[str], ledger: Ledger
) -> Iterator[dict[str, Any]]:
    """Yield random events by the users in `own`.

    Some concern what has been erased, which must not come back.
    """
    erased = {
        event["user"]
        for batch in list(ledger.batches.values())
        for event in batch
        if event["type"] == "delete_user"
    }
    active, made = [user for user in own if user not in erased], []
    while True:
        kind, user = draw.choices(list(_MIX), list(_MIX.values()))[0], draw.choice(active)
        post = draw.choice(posts[-300:])
        if kind == "post":
            yield {"type": kind, "user": user, "post": f"new-{uuid.uuid4().hex}"}
        elif kind in ("retweet", "like"):
            made.append({"type": kind, "user": user, "post": post})
            yield made[-1]
        elif kind == "follow" and (target := draw.choice(own)) != user:
            made.append({"type": kind, "user": user, "target": target})
            yield made[-1]
        elif kind == "undo" and made:
            event = made.pop(draw.randrange(len(made)))
            yield event | {"type": f"un{event['type']}"}
        elif kind == "delete_post":
            yield {"type": kind, "post": post}
        elif kind == "delete_user" and len(active) > len(own) / 2:
            active.remove(user)
            yield {"type": kind, "user": user}
