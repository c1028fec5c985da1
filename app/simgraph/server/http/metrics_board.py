"""Lets any worker answer a scrape for all: they share one port, so Prometheus cannot choose."""

import asyncio
import os
import pickle
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import FastAPI
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

_SECONDS_BETWEEN_POSTS = 1
_SILENCE_OF_THE_DEAD = 10


def share_metrics(app: FastAPI, folder: Path) -> None:
    metrics, running = app.state.metrics, app.router.lifespan_context
    metrics.board = board = _Board(folder, metrics.own)

    @asynccontextmanager
    async def posting(app: FastAPI) -> AsyncIterator[None]:
        async with running(app):
            task = asyncio.create_task(board.keep_posted())
            yield
            task.cancel()

    app.router.lifespan_context = posting


class _Board(Collector):
    """Each worker posts its metrics as a file in a private folder. Its series carry its process id."""

    def __init__(self, folder: Path, own: Callable[[], list[Metric]]) -> None:
        self._folder, self._own = folder, own

    async def keep_posted(self) -> None:
        while True:
            self._post()
            await asyncio.sleep(_SECONDS_BETWEEN_POSTS)

    def collect(self) -> Iterable[Metric]:
        self._post()  # or the next scrape, at another worker, could see a counter fall
        merged: dict[str, Metric] = {}
        for worker, family in self._posted():
            into = merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
            into.samples += [one._replace(labels=one.labels | {"worker": worker}) for one in family.samples]
        return merged.values()

    def _post(self) -> None:
        draft = self._folder / f"{os.getpid()}.draft"
        with suppress(OSError):  # a full disk must not stop a server that can still answer
            draft.write_bytes(pickle.dumps(self._own()))
            draft.replace(draft.with_suffix(".metrics"))

    def _posted(self) -> Iterator[tuple[str, Metric]]:
        yield from ((str(os.getpid()), family) for family in self._own())
        for path in self._folder.glob("*.metrics"):
            if path.stem != str(os.getpid()) and time.time() - path.stat().st_mtime < _SILENCE_OF_THE_DEAD:
                yield from ((path.stem, family) for family in pickle.loads(path.read_bytes()))
