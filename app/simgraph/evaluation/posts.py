"""The comparison of post models under either protocol."""

from collections.abc import Mapping
from typing import NamedTuple

from simgraph import progress
from simgraph.engine.pipeline import Pipeline
from simgraph.errors import InvalidInputError
from simgraph.evaluation import tuning
from simgraph.evaluation.daily import Daily
from simgraph.evaluation.fitting import FITTERS, fitted
from simgraph.evaluation.next_share import NextShare
from simgraph.evaluation.outsiders import Outsider, OwnModel
from simgraph.evaluation.settings import PostsSettings
from simgraph.evaluation.trial import Json, Trial, conditions, require_cases
from simgraph.models.registry import MODELS
from simgraph.replay.history import History
from simgraph.replay.replay import Replay, Stopwatch

_READ_THE_GRAPH = ("feed", "simgraph")
_COLUMNS = ("user", "post", "time", "band")


class Comparison(NamedTuple):
    summary: Json
    ranks: Json | None  # columns with a row for each query; the paper's protocol has no queries


def _built_in(settings: PostsSettings, own: Mapping[str, OwnModel]) -> list[str]:
    usual = ["feed"] if settings.feeds else MODELS
    names = list(dict.fromkeys(usual if settings.models is None else settings.models))
    for name in own:
        if name in MODELS or name in FITTERS or name in _COLUMNS:
            raise InvalidInputError(f"The name {name!r} is taken. Give your model another.")
    if not (names or own or settings.feeds):
        raise InvalidInputError(f"Name at least one model: {', '.join(MODELS)}.")
    return names


def compare(history: History, settings: PostsSettings, own: Mapping[str, OwnModel]) -> Comparison:
    """Evaluate the built-in models and `own` ones on the shares after the split."""
    names = _built_in(settings, own)
    is_daily = settings.protocol == "paper"
    protocol = (
        Daily(history, settings, settings.split)
        if is_daily
        else NextShare(history, settings, history.moment_at(settings.split))
    )
    require_cases(protocol.cases, history, settings)
    replay = Replay(history, protocol.start, settings, each_second=True)
    chosen = {name: tuning.as_served(name) for name in names if name in tuning.CHOICES}
    if settings.tune and chosen:
        chosen |= tuning.tuned(chosen, replay.past(), settings)
    building = Stopwatch()
    models = _build(names, own, chosen, replay, settings.seed, building)
    trial = Trial(replay, models | _of_feeds(settings, replay, models.get("feed")), settings.seed)

    if isinstance(protocol, Daily):
        summary, columns = protocol.summary(protocol.run(trial, "Serving each round")), None
    else:
        ranks = protocol.run(trial, "Replaying shares")
        summary, columns = protocol.summary(ranks), protocol.columns(ranks)
    for name, figures in summary["models"].items():
        figures |= {"settings": chosen.get(name, {}), **_costs(name, building, trial)}
    return Comparison(
        {
            "protocol": settings.protocol,
            "split": settings.split,
            **summary,
            **conditions(history, settings, replay.start),
        },
        columns,
    )


def _build(
    names: list[str],
    own: Mapping[str, OwnModel],
    chosen: dict[str, dict[str, float]],
    replay: Replay,
    seed: int,
    watch: Stopwatch,
) -> dict[str, Pipeline]:
    models: dict[str, Pipeline] = {}
    with progress.task("Preparing the models", len(names) + len(own)) as advance:
        for name in [*names, *own]:
            with watch.timing(name):
                if name in own:
                    models[name] = replay.engine.pipeline_for(Outsider(name, own[name], replay))
                elif name in chosen:
                    models[name] = tuning.made(name, replay, chosen[name])
                else:
                    models[name] = fitted(name, replay, seed)
            advance(1)
    return models


def _of_feeds(settings: PostsSettings, replay: Replay, trained: Pipeline | None) -> dict[str, Pipeline]:
    """Serve each named feed as a server would: by the one trained ranker, or by its model as it comes."""
    pipelines = {}
    for name, feed in settings.feeds.items():
        if feed.model == "feed":
            trained = pipeline = trained or fitted("feed", replay, settings.seed)
        else:
            pipeline = replay.engine.pipeline(feed.model)
        pipelines[f"feed {name}"] = pipeline._replace(settings=feed.settings(pipeline.settings))
    return pipelines


def _costs(name: str, building: Stopwatch, trial: Trial) -> Json:
    replayed, reads_graph = trial.replay.watch.seconds, name in _READ_THE_GRAPH
    following_events = replayed["propagation"] if reads_graph else trial.replay.listening.seconds[name]
    return {
        "build_seconds": building.seconds[name] + (replayed["graph"] if reads_graph else 0),
        "run_seconds": trial.watch.seconds[name] + following_events,
    }
