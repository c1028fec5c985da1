"""The starting, judging, stopping and adopting of experiments, for the CLI and the server alike."""

import time
from typing import Any

import numpy as np

from simgraph.config.home import Home
from simgraph.errors import ConflictError, NotFoundError
from simgraph.experiments.design import ARMS, TIMELINE, Arm, Design, Experiment
from simgraph.experiments.results import results_of
from simgraph.experiments.totals import SHAPE, Totals
from simgraph.models.named_feed import NamedFeed, no_such_feed
from simgraph.store import experiments as stored
from simgraph.store import feeds, state
from simgraph.store.database import Database, Run
from simgraph.units import DAY

Json = dict[str, Any]


def running(database: Database) -> dict[str, Experiment]:
    """Read the running experiments, by the feed whose requests they take."""
    return {one.feed: one for one in _all(database.run).values() if one.stopped is None}


def listed(home: Home) -> Json:
    """List every experiment, the latest first, without results."""
    return {"items": [one.model_dump() for one in _all(home.database.run).values()]}


def show(home: Home, name: str) -> Json:
    """Give an experiment with its results so far."""
    experiment = _named(home.database.run, name)
    days = None if experiment.stopped else max(time.time() - experiment.started, 0) / DAY
    results = results_of(experiment.kind, _totals(home.database, name), days)
    return {**experiment.model_dump(), "simulated": state.read_state(home.database).simulated, **results}


def start(home: Home, design: Design) -> Json:
    """Start an experiment, and make the feed `timeline` if it is an arm and there is none."""
    if not home.settings.page_log_mb:
        raise ConflictError("An experiment needs the page log, and page_log_mb is 0. Set it above 0.")
    with feeds.changing(home.database) as run:
        _refuse_clashes(design, _all(run))
        live = feeds.live_in(run)
        if TIMELINE in design.arm_feeds and TIMELINE not in live and design.feed in live:
            rules = live[design.feed].feed.model_dump(include={"sensitive", "max_age_hours"})
            live = feeds.save_in(run, TIMELINE, NamedFeed(model="following", **rules))
        if missing := [name for name in (design.feed, *design.arm_feeds) if name not in live]:
            raise no_such_feed(missing[0])
        versions = live[design.control].version, live[design.treatment].version
        stored.save(run, {**design.model_dump(), "versions": versions, "started": int(time.time())})
    return show(home, design.name)


def stop(home: Home, name: str) -> Json:
    """Stop an experiment, if it is running. Its totals stay as they are."""
    with feeds.changing(home.database) as run:
        _stop(run, _named(run, name))
    return show(home, name)


def adopt(home: Home, name: str, arm: Arm | None = None) -> Json:
    """Stop an experiment, and copy an arm's settings, by default the winner's, to the feed that it ran on."""
    if arm is None:
        results = show(home, name)
        if (arm := results["verdict"]) not in ARMS:
            raise ConflictError(
                f"{name!r} has no winner. {results['summary']} To adopt an arm anyway, name it."
            )
    with feeds.changing(home.database) as run:
        experiment, index = _named(run, name), ARMS.index(arm)
        chosen = feeds.live_in(run).get(experiment.arm_feeds[index])
        if chosen is None or chosen.version != experiment.versions[index]:
            raise ConflictError(
                f"The feed {experiment.arm_feeds[index]!r} is no longer the one that was tested. "
                "Roll it back with `simadmin feeds rollback`, or start a new experiment."
            )
        _stop(run, experiment.model_copy(update={"adopted": arm}))
        if experiment.arm_feeds[index] != experiment.feed:
            feeds.save_in(run, experiment.feed, chosen.feed)
    return show(home, name)


def _all(run: Run) -> dict[str, Experiment]:
    return {properties["name"]: Experiment(**properties) for properties in stored.listed(run)}


def _named(run: Run, name: str) -> Experiment:
    if experiment := _all(run).get(name):
        return experiment
    raise NotFoundError(
        f"There is no experiment {name!r:.80}. `simadmin experiment list` and GET /v1/experiments list them."
    )


def _refuse_clashes(design: Design, others: dict[str, Experiment]) -> None:
    if design.name in others:
        raise ConflictError(f"There has been an experiment {design.name!r} already. Choose another name.")
    for other in others.values():
        if other.stopped is None and other.feed == design.feed:
            raise ConflictError(
                f"The experiment {other.name!r} is running on the feed {design.feed!r}. Stop it first."
            )


def _stop(run: Run, experiment: Experiment) -> None:
    stored.save(run, experiment.model_dump() | {"stopped": experiment.stopped or int(time.time())})


def _totals(database: Database, name: str) -> Totals:
    columns = np.prod(SHAPE) + 1
    rows = np.concatenate(
        [np.array(batch, np.int64).reshape(-1, columns) for batch in stored.totals(database, name)]
    )
    return Totals(rows[:, :-1].reshape(-1, *SHAPE), rows[:, -1])
