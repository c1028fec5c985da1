"""Propagation over a graph that `rebuild_files` built, into a file of each user's best live posts."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from simgraph import progress
from simgraph.config.settings import Settings
from simgraph.config.sizing import Size, require_memory
from simgraph.engine.prob import best_posts
from simgraph.engine.state import State
from simgraph.errors import InvalidInputError
from simgraph.files import scored
from simgraph.files.staging import Staged, honour_tombstones
from simgraph.jobs.loading import settle
from simgraph.jobs.offline import network_of, spooled_offline
from simgraph.models.posts import Scored
from simgraph.network.arrays import Numbers
from simgraph.network.network import Network
from simgraph.network.rows import Rows
from simgraph.network.tables import SCHEMAS
from simgraph.replay.history import History
from simgraph.replay.replay import Replay, ReplaySettings

_SHARES_A_STEP = 10_000


def propagate_files(settings: Settings, data: Sequence[Path], out: Path, replay: float = 0) -> dict[str, Any]:
    """Write each user's best live posts, as of the data's newest post or share.

    The last `replay` of the shares come one by one, as to a server.
    """
    began = time.monotonic()
    if not scored.file_of(out, "similar").exists():
        raise InvalidInputError(
            f"{out} holds no graph yet. Run `simadmin rebuild` with this --data and --out."
        )
    scored.prepare(out, data)
    network, start, now = _read(settings, data, out, replay)
    users, posts = (pa.array(list(ids), pa.string()) for ids in (network.users, network.posts))
    similar = Rows.of(network.capacity[0], *scored.read_similar(out, users)[0])
    if replay:
        state, result = _replayed(settings, network, similar, start, now)
    else:
        state, result = State(network, similar, now, settings.lifetime, settings.propagation), {}
        settle(state)
    readers = np.flatnonzero(state.scores.graph.influencers.sizes()).astype(np.int32)
    lengths = scored.write_prob(out, users, posts, _lists(state, network, readers, settings.prob_per_user))
    return {
        "posts": int(np.count_nonzero(state.window.sharers.sizes())),
        "users": int(np.count_nonzero(lengths)),
        "scores": sum(lengths),
        **result,
        "file": str(scored.file_of(out, "prob")),
        "seconds": time.monotonic() - began,
    }


def _read(settings: Settings, data: Sequence[Path], out: Path, replay: float) -> tuple[Network, int, int]:
    """Read the posts that are live and shared at some moment of the replay, and its start and end."""
    with spooled_offline(data, out) as (spool, summary):
        honour_tombstones(spool, summary)
        start, now = spool.share_time_at(1 - replay), spool.newest()
        if start is None or now is None:
            raise InvalidInputError("The data has no retweets or likes. Add a table of them to --data.")
        spool.keep_shared_posts_since(start - settings.lifetime)
        staged = Staged(spool, summary)
        size = Size.of({table: staged.count(table) for table in SCHEMAS})
        require_memory(settings, "propagate --data", size.once_built(settings))
        return network_of(staged), start, now


def _replayed(
    settings: Settings, network: Network, similar: Rows, start: int, now: int
) -> tuple[State, dict[str, Any]]:
    history = History(network)
    rules = ReplaySettings(lifetime_hours=settings.lifetime_hours, propagation=settings.propagation)
    replay, times = Replay(history, start, rules, similar, each_second=True), history.between(start).times
    began = time.monotonic()
    with progress.task("Replaying shares", len(times)) as advance:
        for moment in times[::_SHARES_A_STEP].tolist():
            replay.run_to(moment)
            advance(_SHARES_A_STEP)
        replay.run_through(now)
    return replay.state, {"replayed": len(times), "replay_seconds": time.monotonic() - began}


def _lists(state: State, whole: Network, readers: Numbers, length: int) -> Iterator[tuple[int, Scored]]:
    with progress.task("Ranking", len(readers)) as advance:
        for user in readers.tolist():
            yield user, best_posts(state, user, length, filtered_by=whole)
            advance(1)
