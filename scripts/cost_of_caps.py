"""What the caps on hubs cost in hits: the same questions with each cap in place, and lifted.

uv run python scripts/cost_of_caps.py feed|bayes|blend|memory TABLES
"""

import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import simgraph
from simgraph.choices import LEAD
from simgraph.engine.pipeline import FeedRequest
from simgraph.jobs.offline import read_network
from simgraph.models.accounts import alike, signals
from simgraph.models.baselines import bayes
from simgraph.models.settings import FeedSettings
from simgraph.replay.history import History, Shares
from simgraph.replay.replay import Replay, ReplaySettings, sampled
from simgraph.training.examples import stretches_of

QUERIES, NO_CAP = 2_000, 10**9
# For each trial, the settings and the constants that are lifted.
TRIALS = {
    ("feed", "nothing"): ([], []),
    ("feed", "followees"): (["max_followees"], []),
    ("feed", "co-sharers"): (["max_latest_shares", "max_co_shares"], []),
    ("feed", "fillers"): (["max_fillers"], []),
    ("bayes", "nothing"): ([], []),
    ("bayes", "hops"): ([], [(bayes, "_MOST_FOLLOWS")]),
}


@contextmanager
def lifted(caps: list[tuple[object, str]]):
    with ExitStack() as patches:
        for module, name in caps:
            patches.enter_context(patch.object(module, name, NO_CAP))
        yield


def posts(model: str, tables: Path) -> None:
    """A model, untrained, on the last shares: random ones, and those of users past the cap on followees."""
    history, settings = History(read_network([tables])), ReplaySettings()
    shares = next(stretches_of(history, settings.lifetime))
    is_hub = history.network.follows.sizes() > FeedSettings().max_followees
    groups = (sampled(shares.part(is_hub[shares.users] == hubs), QUERIES, 0) for hubs in (False, True))
    asked = Shares(*map(np.concatenate, zip(*groups, strict=True)))
    asked = asked.part(np.argsort(asked.times, kind="stable"))
    trials = {name: caps for (of, name), caps in TRIALS.items() if of == model}
    replay, hits = Replay(history, asked.times[0], settings), {name: [] for name in trials}
    engine = replay.engine
    for query in replay.queries(asked):
        for name, (fields, constants) in trials.items():
            pipeline = engine.pipeline_for(engine.pipeline(model).model, **dict.fromkeys(fields, NO_CAP))
            with lifted(constants):
                hits[name].append(query.post in pipeline.rank(FeedRequest(query.post_filter, 10)).posts)
    for label, chosen in ("other users", ~is_hub[asked.users]), ("hubs", is_hub[asked.users]):
        for name, found in hits.items() if chosen.any() else ():
            print(f"{label}, {chosen.sum()} shares, {name} lifted: hit@10 {np.mean(found, where=chosen):.4f}")


def memory(tables: Path) -> None:
    """The untrained feed on the same pages, with all history in memory and with a server's part of it."""
    history = History(read_network([tables]))
    asked = sampled(next(stretches_of(history, ReplaySettings().lifetime, LEAD)), QUERIES, 0)
    similar = None
    for name, posts in ("all history", NO_CAP), ("the defaults", None), ("recent_posts = 0", 0):
        settings = ReplaySettings() if posts is None else ReplaySettings(recent_posts=posts)
        replay = Replay(history, asked.times[0], settings, similar)
        similar, rank = replay.similar, replay.engine.rank
        hits = [query.post in rank(query.post_filter, "feed", 10).posts for query in replay.queries(asked)]
        print(f"{name}, {len(hits)} shares: hit@10 {np.mean(hits):.4f}")


def follows(tables: Path) -> None:
    for name, caps in ("nothing", []), ("hops", [(signals, "_BUDGET"), (alike, "_BUDGET")]):
        with lifted(caps):
            top3 = simgraph.evaluate_follows(tables, models=["blend"]).summary["models"]["blend"]["top3"]
        print(f"blend, {name} lifted: {top3:.3f} of the top 3")


if __name__ == "__main__":
    model, tables = sys.argv[1], Path(sys.argv[2])
    {"blend": follows, "memory": memory}.get(model, partial(posts, model))(tables)
