"""Propagates shares over a graph that `rebuild_files` built, and writes each user's best live posts."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from simgraph import progress
from simgraph.config.settings import Settings
from simgraph.config.sizing import Size, require_memory
from simgraph.engine.filter import Filter
from simgraph.engine.ranking import rank
from simgraph.engine.state import State
from simgraph.errors import InvalidInputError
from simgraph.files import scored
from simgraph.files.staging import Staged, honour_tombstones
from simgraph.jobs.loading import settle
from simgraph.jobs.offline import network_of, spooled_offline
from simgraph.models.simgraph import SimGraph
from simgraph.network.arrays import Edges
from simgraph.network.network import Network
from simgraph.network.rows import Rows
from simgraph.network.tables import SCHEMAS
from simgraph.replay.history import History
from simgraph.replay.replay import Replay, ReplaySettings

_SHARES_A_STEP = 10_000
_USERS_A_PART = 50_000


def propagate_files(settings: Settings, data: Sequence[Path], out: Path, replay: float = 0) -> dict[str, Any]:
    """At the data's newest post or share. The last `replay` of the shares come one by one, as to a server."""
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
    lengths: list[int] = []
    scored.write(out, "prob", users, posts, _best_posts(network, state, settings.prob_per_user, lengths))
    return {
        "posts": int(np.count_nonzero(state.window.sharers.sizes())),
        "users": int(np.count_nonzero(lengths)),
        "scores": sum(lengths),
        **result,
        "file": str(scored.file_of(out, "prob")),
        "seconds": time.monotonic() - began,
    }


def _read(settings: Settings, data: Sequence[Path], out: Path, replay: float) -> tuple[Network, int, int]:
    """Only the posts that are live and shared at some moment of the replay, and when that starts and ends."""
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


def _best_posts(network: Network, state: State, length: int, lengths: list[int]) -> Iterator[Edges]:
    """The filter reads `network`, since a replayed one knows nothing of moderation, groups or impressions."""
    model = SimGraph(state.context)
    readers = np.flatnonzero(state.scores.graph.influencers.sizes() * length).astype(np.int32)
    with progress.task("Ranking", len(readers)) as advance:
        for first in range(0, len(readers), _USERS_A_PART):
            some, lists = readers[first : first + _USERS_A_PART], []
            for user in some.tolist():
                reader = Filter(network, state.window, user)
                lists.append(rank(state.context, reader, model.score(reader, length), length))
                advance(1)
            posts, scores = zip(*lists, strict=True)
            lengths += map(len, posts)
            yield np.repeat(some, lengths[-len(some) :]), np.concatenate(posts), np.concatenate(scores)
