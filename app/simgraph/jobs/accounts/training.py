"""Trains who-to-follow's blend on the network's own follows."""

import time
from typing import Any

from simgraph.config.home import Home
from simgraph.jobs.accounts.suggesting import live_recipe, load_graph, save_recipe
from simgraph.models.accounts.blend import MIX, RANKER
from simgraph.store import rankers
from simgraph.store.locks import running_alone
from simgraph.training import accounts as training

_CHOICES = {MIX: "The fixed mix", RANKER: "The trained ranker"}


def train_blend(home: Home, seed: int = 0) -> dict[str, Any]:
    """`promoted` says whether the blend changed, and `message` why. Too little data is no failure."""
    began, database = time.monotonic(), home.database
    with running_alone(database, "training") as check_lock:
        try:
            outcome = training.train(load_graph(home), seed, live_recipe(database))
        except training.TooFewFollowsError as error:
            result: dict[str, Any] = {"promoted": False, "message": str(error), "models": {}}
        else:
            check_lock()
            result = _decide(home, outcome)
        serving = rankers.live(database, "blend")
    return result | {"version": serving.version if serving else None, "seconds": time.monotonic() - began}


def _decide(home: Home, outcome: training.Outcome) -> dict[str, Any]:
    choice = outcome.recipe.choice
    report = {
        "choice": choice,
        **{name: getattr(outcome, name) for name in ("models", "examples", "queries")},
    }
    if not outcome.is_better:
        message = "Nothing had a better nDCG@10 than what serves. Who-to-follow stays as it is."
        return {"promoted": False, "message": message, **report}
    version = save_recipe(home.database, outcome.recipe, report)
    message = (
        f"{_CHOICES.get(choice, choice)} had the best nDCG@10 and is live as blend {version}. "
        "`simadmin train --model blend --rollback` withdraws it."
    )
    return {"promoted": True, "message": message, **report}
