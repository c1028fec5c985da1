"""The experiment on whether counting a story as one item helps, and whom."""

import numpy as np

from simgraph.evaluation.bands import BANDS, activity_before
from simgraph.evaluation.next_share import NextShare, Ranks
from simgraph.evaluation.settings import SplitSettings
from simgraph.evaluation.trial import Json, Trial, conditions, ratio, require_cases
from simgraph.network.arrays import Longs
from simgraph.network.network import NO_STORY
from simgraph.replay.history import History
from simgraph.replay.replay import Replay

MODELS = ("simgraph", "feed")


def compare_stories(history: History, settings: SplitSettings) -> Json:
    """Try each model with stories and without, on a network whose posts have theirs. `feed` is untrained."""
    protocol = NextShare(history, settings, history.moment_at(settings.split))
    require_cases(protocol.cases, history, settings)
    activity = activity_before(history, protocol.start)
    runs, graphs = {}, {}
    for item in ("posts", "stories"):
        similarity = settings.similarity.model_copy(update={"stories": item == "stories"})
        replay = Replay(history, protocol.start, settings.model_copy(update={"similarity": similarity}))
        engine = replay.engine
        models = {
            name: engine.pipeline_for(engine.pipeline(name).model, one_per_story=False) for name in MODELS
        }
        if item == "posts":
            models["page"] = engine.pipeline("feed")
        runs[item] = protocol.run(Trial(replay, models, settings.seed), f"Replaying with {item}")
        graphs[item] = _neighbors(replay.similar.sizes(), activity, protocol)
    pairs = {name: {item: (run, name) for item, run in runs.items()} for name in MODELS}
    pairs["page"] = {"posts": (runs["posts"], "feed"), "stories": (runs["posts"], "page")}
    summaries = {name: protocol.summary(_side_by_side(pair)) for name, pair in pairs.items()}
    return {
        **summaries["page"],
        "models": {name: summary["models"] for name, summary in summaries.items()},
        "graphs": graphs,
        **_counts(history.network.story),
        **conditions(history, settings, protocol.start),
    }


def _side_by_side(runs: dict[str, tuple[Ranks, str]]) -> Ranks:
    return Ranks(
        {item: run.ranks[name] for item, (run, name) in runs.items()},
        {item: run.pages[name] for item, (run, name) in runs.items()},
    )


def _neighbors(edges: Longs, activity: Longs, protocol: NextShare) -> Json:
    """Count the SIMILAR edges of the users who had shared, by band."""
    sharers = np.flatnonzero(activity)
    bands = protocol.bands.of(activity[sharers])
    sizes = {band: edges[sharers[bands == number]] for number, band in enumerate(BANDS)}
    return {
        band: {
            "users": len(own),
            "with_neighbors": int(np.count_nonzero(own)),
            "mean_neighbors": ratio(own.sum(), len(own)),
        }
        for band, own in sizes.items()
    }


def _counts(stories: Longs) -> Json:
    sizes = np.unique(stories[stories != NO_STORY], return_counts=True)[1]
    return {
        "texts": int(sizes.sum()),
        "stories": int(np.count_nonzero(sizes > 1)),
        "in_stories": int(sizes[sizes > 1].sum()),
    }
