"""The training, promotion and rollback of the feed's ranker and who-to-follow's blend."""

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from simgraph.choices import LEAD, Trainable
from simgraph.config.home import Home
from simgraph.errors import InvalidInputError
from simgraph.jobs.accounts.suggesting import load_graph
from simgraph.jobs.loading import UNTRAINED, for_storage, live_blend, live_ranker, load_history
from simgraph.jobs.studies import settings_in
from simgraph.models.accounts.blend import MIX, RANKER
from simgraph.replay.history import History
from simgraph.replay.replay import ReplaySettings
from simgraph.store import rankers, state
from simgraph.store.state import running_alone
from simgraph.training import accounts, feed
from simgraph.training.outcome import TooLittleDataError, TrainingOutcome


class _RolledBackError(Exception):
    """The end of a training whose result would undo a rollback."""


class _Trainer(NamedTuple):
    slot: rankers.Slot
    fit: Callable[[Home, int, int], TrainingOutcome[Any]]
    if_promoted: Callable[[Any, int], str]  # from the model and its version
    if_not: str


def train(
    home: Home,
    seed: int = 0,
    model: Trainable | None = None,
    lead: int = LEAD,
    *,
    keep_rollbacks: bool = False,
) -> dict[str, Any]:
    """Train one model or both. The result is the feed's, with who-to-follow's under "blend".

    With `keep_rollbacks`, as on a server's schedule, a model that was rolled back stays as it is.
    """
    if lead < 0:
        raise InvalidInputError(f"lead cannot be {lead}. Give the seconds from a page to its share, or 0.")
    trained = partial(_train, home, seed=seed, lead=lead, keep_rollback=keep_rollbacks)
    result = {} if model == "blend" else trained(_TRAINERS["feed"])
    return result if model == "feed" else result | {"blend": trained(_TRAINERS["blend"])}


def roll_back(home: Home, model: Trainable = "feed") -> dict[str, Any]:
    """Withdraw a model's live version, for the one that it replaced."""
    slot = _TRAINERS[model].slot
    withdrawn, version = rankers.roll_back(home.database, slot)
    serving = f"{slot} {version}" if version else UNTRAINED[slot]
    return {
        "withdrawn": withdrawn,
        "version": version,
        "message": f"Withdrew {slot} {withdrawn}: {serving} serves. {_PAUSED}",
    }


def _train(home: Home, trainer: _Trainer, seed: int, lead: int, *, keep_rollback: bool) -> dict[str, Any]:
    """Fit, judge and promote. `message` says why a model went live or not; too little data is no failure."""
    began, database = time.monotonic(), home.database
    with running_alone(database, "training") as check_lock:
        if trainer.slot == "ranker":  # noted at the start, so that a server does not retry a failure at once
            state.set_state(database, trained_at=time.time())
        if not keep_rollback:
            rankers.forget_rollback(database, trainer.slot)
        try:
            _stop_if_rolled_back(home, trainer)
            outcome = trainer.fit(home, seed, lead)
            _stop_if_rolled_back(home, trainer)
        except (TooLittleDataError, _RolledBackError) as error:
            result: dict[str, Any] = {"promoted": False, "message": str(error), "models": {}}
        else:
            check_lock()
            result = {"promoted": outcome.is_better, "message": trainer.if_not, **outcome.report}
            if outcome.is_better:
                report = json.dumps(outcome.report)
                version = rankers.save(database, for_storage(outcome.model), report, trainer.slot)
                result["message"] = trainer.if_promoted(outcome.model, version)
        serving = rankers.live(database, trainer.slot)
    return result | {"version": serving.version if serving else None, "seconds": time.monotonic() - began}


def _stop_if_rolled_back(home: Home, trainer: _Trainer) -> None:
    if rankers.is_rolled_back(home.database, trainer.slot):
        raise _RolledBackError(f"The {trainer.slot} was rolled back. {_PAUSED}")


def _fit_feed(home: Home, seed: int, lead: int) -> TrainingOutcome[Any]:
    settings = settings_in(home, ReplaySettings, {}, stored=True)
    return feed.train(History(load_history(home)), settings, seed, live_ranker(home.database), lead=lead)


_PAUSED = "No server trains it by itself until you run `simadmin train`."
_WITHDRAW = "`simadmin train --rollback` withdraws it."
_CHOICES = {MIX: "The fixed mix", RANKER: "The trained ranker"}
_TRAINERS: dict[Trainable, _Trainer] = {
    "feed": _Trainer(
        "ranker",
        _fit_feed,
        lambda _, version: f"Ranker {version} beat what served, beyond chance, and is live. {_WITHDRAW}",
        "The new ranker did not beat what serves, beyond chance. The feed stays as it is.",
    ),
    "blend": _Trainer(
        "blend",
        lambda home, seed, _: accounts.train(load_graph(home), seed, live_blend(home.database)),
        lambda blend, version: (
            f"{_CHOICES.get(blend.choice, blend.choice)} had the best nDCG@10 and is live as "
            f"blend {version}. `simadmin train --model blend --rollback` withdraws it."
        ),
        "Nothing had a better nDCG@10 than what serves, beyond chance. Who-to-follow stays as it is.",
    ),
}
