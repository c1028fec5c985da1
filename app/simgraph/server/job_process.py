"""The process that runs one job, away from the server's requests.

It reads the settings and the request as a line each, and writes changes to the job's record as lines.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import TypeAdapter

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.settings import Settings
from simgraph.errors import SimGraphError
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.models.topics.bubbles import BubbleSettings
from simgraph.server.job_requests import (
    Evaluate,
    FindBubbles,
    JobRequest,
    LearnTopics,
    Propagate,
    Prune,
    Rebuild,
    Train,
)

_SECONDS_BETWEEN_REPORTS = 0.5


def run(home: Home, request: JobRequest) -> dict[str, Any]:
    """Run a job, and return its `result` and, if it makes one, its `report`."""
    match request:
        case Rebuild():
            from simgraph.jobs.rebuilding import rebuild, settings_for_job

            chosen = request.model_dump(include=set(SimilaritySettings.model_fields), exclude_none=True)
            settings = settings_for_job(home, chosen)
            return {
                "result": rebuild(
                    home,
                    request.strategy,
                    request.engine,
                    request.users,
                    settings,
                    wait_for_lock=True,
                    skip_unknown=True,
                )
            }
        case Propagate():
            from simgraph.jobs.propagating import propagate

            return {"result": propagate(home, wait_for_lock=True)}
        case Prune():
            from simgraph.jobs.pruning import prune

            return {"result": prune(home, trust_clock=request.trust_clock)}
        case Train():
            from simgraph.jobs.training import train

            return {"result": train(home, **request.model_dump(exclude={"kind"}))}
        case LearnTopics():
            from simgraph.jobs.topics.learning import learn

            found = learn(
                home, request.count, request.seed, keep_settings=request.keep_settings, wait_for_lock=True
            )
            return {"result": _impersonal(found)}
        case FindBubbles():
            from simgraph.jobs.topics.bubbles import find_bubbles

            asked = BubbleSettings(**request.model_dump(include=set(BubbleSettings.model_fields)))
            found = find_bubbles(home, asked, keep_settings=request.keep_settings, wait_for_lock=True)
            return {"result": _impersonal(found)}
        case Evaluate():
            from simgraph.evaluation.settings import PostsSettings
            from simgraph.jobs.evaluation import evaluate_posts
            from simgraph.jobs.loading import load_history
            from simgraph.jobs.studies import settings_in

            chosen = request.model_dump(exclude={"kind"}, exclude_none=True)
            if request.feeds:
                chosen.setdefault("models", ())
            outcome = evaluate_posts(
                load_history(home), settings_in(home, PostsSettings, chosen, stored=True)
            )
            return {"result": outcome.summary, "report": outcome.html()}


def _impersonal(result: dict[str, Any]) -> dict[str, Any]:
    """Leave out the lists of users and words, which no erasure would reach in a job's record."""
    return {name: value for name, value in result.items() if name not in ("items", "links")}


class _Reporter:
    def note(self, message: str) -> None:
        _say(step=message, progress=0)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        done, said_at = 0.0, time.monotonic()

        def advance(amount: float) -> None:
            nonlocal done, said_at
            done += amount
            if total and time.monotonic() - said_at > _SECONDS_BETWEEN_REPORTS:
                said_at = time.monotonic()
                _say(step=description, progress=min(done / total, 1))

        self.note(description)
        yield advance


def _say(**changes: Any) -> None:
    print(json.dumps(changes), flush=True)


def _end_with_the_server() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


def main() -> None:
    settings = Settings.model_validate_json(sys.stdin.readline())
    request: JobRequest = TypeAdapter(JobRequest).validate_json(sys.stdin.readline())
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    if isinstance(request, Rebuild) and request.users is not None:
        settings = settings.model_copy(update={"scheduler": None})  # not worth sending the whole network
    try:
        with progress.reporting_to(_Reporter()), Home(settings) as home:
            home.attach()
            _say(**run(home, request))
    except SimGraphError as error:
        _say(error=str(error))


if __name__ == "__main__":
    main()
