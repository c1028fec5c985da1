"""Prometheus metrics."""

from collections.abc import Iterator
from functools import cache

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
        return generate_latest(self.board or self._registry)

    def collect(self) -> Iterator[Metric]:
        vitals = self._service.vitals()
        yield CounterMetricFamily("simgraph_events", "Events acknowledged.", vitals["events_accepted"])
        yield GaugeMetricFamily("simgraph_database_up", "Whether Neo4j answers.", self._service.is_connected)
        for name, meaning in _GAUGES.items():
            if vitals[name] is not None:
                yield GaugeMetricFamily(f"simgraph_{name}", meaning, vitals[name])
