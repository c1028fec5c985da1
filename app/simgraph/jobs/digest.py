"""The digest: everyone's best unseen posts of a period that may be longer than the lifetime."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.sizing import require_room
from simgraph.engine.engine import Engine, FeedOptions
from simgraph.engine.pipeline import FeedRequest, Pipeline
from simgraph.files.digest import DigestRow, digest_writer
from simgraph.jobs import feeds
from simgraph.jobs.loading import load_engine, settle, with_old_shares
from simgraph.models.settings import FeedSettings, TrendSettings, Weights
from simgraph.units import DAY

_USERS_A_PART = 1_000


def write_digest(home: Home, file: Path, days: float, limit: int, options: FeedOptions) -> dict[str, Any]:
    """Write a row for each of each user's best posts, and report the counts and the speed."""
    began, rows = time.monotonic(), 0
    with digest_writer(file) as write:
        feeds.named(home, options.feed)  # before a long load
        require_room(home, "recommend")
        engine, _ = load_engine(home, lifetime=days * DAY)
        engine.use_ranker(None)  # it has learned what is shared in the next minutes
        settle(engine.state)
        network, pipeline = engine.state.network, engine.pipeline_of(options.feed)
        pipeline = pipeline._replace(settings=_timeless(pipeline.settings, engine.state.window.lifetime))
        users = np.argsort(network.users.ranks()).astype(np.int32)
        users = users[~network.is_absent(users)].tolist()
        with progress.task("Choosing everyone's posts", len(users)) as advance:
            for start in range(0, len(users), _USERS_A_PART):
                readers = users[start : start + _USERS_A_PART]
                choose = partial(_rows, engine, pipeline, readers, limit, options)
                write(part := with_old_shares(home, engine.state, choose))
                rows += len(part)
                advance(_USERS_A_PART)
    seconds = time.monotonic() - began
    return {
        "file": str(file),
        "users": len(users),
        "rows": rows,
        "seconds": seconds,
        "users_per_second": len(users) / seconds,
    }


def _rows(
    engine: Engine, pipeline: Pipeline, users: list[int], limit: int, options: FeedOptions
) -> list[DigestRow]:
    ids, rows = engine.state.network.users, list[DigestRow]()
    for user in users:
        request = FeedRequest(
            engine.filter_of(ids[user], pipeline, options), limit, pipeline.settings.explore
        )
        ranking = pipeline.rank(request)
        # Nobody asked for a digest, so it is not filled up with untrusted posts.
        items = pipeline.items(request.post_filter, ranking.part(ranking.scores > ranking.floor))
        rows += (DigestRow(ids[user], rank, **item) for rank, item in enumerate(items, start=1))
    return rows


def _timeless(settings: FeedSettings, period: float) -> FeedSettings:
    """Change a feed's settings so that the first day of the period counts almost as much as the last."""
    slow = 8 * period
    weights = {name: (0, 0, value[2]) for name, value in settings.weights if isinstance(value, tuple)}
    weights |= {"followees_shared": (0, 0, 4), "heat": (0, 0, 0.05), "freshness": (0, 0, 1e-4)}
    changes = {
        "time_scales": (slow, slow, slow),
        "trend": TrendSettings(half_lives=(slow, slow, slow)),
        "weights": Weights.model_validate(weights),
        "recent_affinity": 0,
        "max_age_hours": None,
        "trial_share": 0,
        "pinned": (),
    }
    return settings.model_copy(update=changes)
