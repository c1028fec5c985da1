"""Prometheus metrics, which any of a server's workers can give for all."""

import asyncio
import os
import pickle
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path

from fastapi import FastAPI
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from simgraph.server.service import LiveService

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
# Watching the service is no part of its history.
_NOT_TRAFFIC = {
    *("other", "console", "login", "logout", "find_users", "lookup", "spread", "history"),
    *("status", "metrics", "live", "ready", "start_job", "latest_jobs", "job", "job_report"),
}
_GAUGES = {
    "live_posts": "Posts within their lifetime.",
    "queued_events": "Events that wait for their commit.",
    "pending_posts": "Posts that wait for propagation.",
    "prob_lag_seconds": "Age of the oldest change that PROB does not reflect yet.",
    "graph_age_seconds": "Time since the last rebuild of everyone.",
}


class Metrics(Collector):
    """One process's request latencies and gauges."""

    def __init__(self, service: LiveService) -> None:
        self._service, self._registry = service, CollectorRegistry()
        self.board: Collector | None = None  # all workers' metrics, where there are several
        latency = Histogram(
            "simgraph_request_seconds",
            "Time to answer.",
            ("route", "status"),
            buckets=_SECONDS,
            registry=self._registry,
        )
        self._latency_of = cache(latency.labels)
        ProcessCollector(registry=self._registry)
        self._registry.register(self)

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._latency_of(route, status).observe(seconds)
        if route not in _NOT_TRAFFIC:
            self._service.history.note_request(seconds)

    def own(self) -> list[Metric]:
        return list(self._registry.collect())

    def text(self) -> bytes:
        """Render the metrics in Prometheus's format, for all workers if there are several."""
        return generate_latest(self.board or self._registry)

    def collect(self) -> Iterator[Metric]:
        vitals = self._service.vitals()
        yield CounterMetricFamily("simgraph_events", "Events acknowledged.", vitals["events_accepted"])
        yield GaugeMetricFamily("simgraph_database_up", "Whether Neo4j answers.", self._service.is_connected)
        for name, meaning in _GAUGES.items():
            if vitals[name] is not None:
                yield GaugeMetricFamily(f"simgraph_{name}", meaning, vitals[name])


_SECONDS_BETWEEN_POSTS = 1
_STALE_SECONDS = 10  # a worker whose file is older has died


def share_metrics(app: FastAPI, folder: Path) -> None:
    """Make a worker exchange its metrics with the others, through files in `folder`."""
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
    """A collector of all workers' metrics.

    Each worker posts its metrics as a file in a private folder. Its series carry its process id.
    """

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
            if path.stem != str(os.getpid()) and time.time() - path.stat().st_mtime < _STALE_SECONDS:
                yield from ((path.stem, family) for family in pickle.loads(path.read_bytes()))
