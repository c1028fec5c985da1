"""Trains the feed's ranker and who-to-follow's blend on the network's own history, and rolls them back."""

import json
import time
from typing import Any

from simgraph.choices import Trainable
from simgraph.config.home import Home
from simgraph.jobs.accounts.training import train_blend
from simgraph.jobs.experiments import settings_in
from simgraph.jobs.loading import load_network
from simgraph.jobs.rankers import live_ranker
from simgraph.replay.history import History
from simgraph.replay.replay import ReplaySettings
from simgraph.store import rankers, state
from simgraph.store.locks import running_alone
from simgraph.training import feed as training

_SLOTS: dict[Trainable, tuple[rankers.Slot, str]] = {
    "feed": ("ranker", "the fixed blend"),
    "blend": ("blend", "the fixed mix"),
}


def train(home: Home, seed: int = 0, model: Trainable | None = None) -> dict[str, Any]:
    """Both by default. The feed's result, with the blend's under "blend"."""
    result = {} if model == "blend" else _train_feed(home, seed)
    return result if model == "feed" else result | {"blend": train_blend(home, seed)}


def _train_feed(home: Home, seed: int) -> dict[str, Any]:
    """`promoted` says whether the new ranker went live, and `message` why. Too little data is no failure."""
    began, database = time.monotonic(), home.database
    with running_alone(database, "training") as check_lock:
        # Noted at the start, so that a server does not retry a failure at once.
        state.set_state(database, trained_at=time.time())
        settings = settings_in(home, ReplaySettings, {}, stored=True)
        try:
            outcome = training.train(
                History(load_network(home, "train")), settings, seed, live_ranker(database)
            )
        except training.TooLittleDataError as error:
            result: dict[str, Any] = {"promoted": False, "message": str(error), "models": {}}
        else:
            check_lock()
            result = _decide(home, outcome)
        serving = rankers.live(database)
    return result | {"version": serving.version if serving else None, "seconds": time.monotonic() - began}


def roll_back(home: Home, model: Trainable = "feed") -> dict[str, Any]:
    slot, untrained = _SLOTS[model]
    withdrawn, version = rankers.roll_back(home.database, slot)
    serving = f"{slot} {version}" if version else untrained
    return {
        "withdrawn": withdrawn,
        "version": version,
        "message": f"Withdrew {slot} {withdrawn}: {serving} serves.",
    }


def _decide(home: Home, outcome: training.Outcome) -> dict[str, Any]:
    report = {name: getattr(outcome, name) for name in ("models", "recall", "examples", "queries")}
    if not outcome.is_better:
        message = "The new ranker did not have the best MRR on the later shares. The feed stays as it is."
        return {"promoted": False, "message": message, **report}
    version = rankers.save(home.database, outcome.ranker.text, outcome.ranker.features, json.dumps(report))
    message = f"Ranker {version} had the best MRR and is live. `simadmin train --rollback` withdraws it."
    return {"promoted": True, "message": message, **report}
