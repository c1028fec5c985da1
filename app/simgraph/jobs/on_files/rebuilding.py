"""The SIMILAR edges of a network that is too large for a database, or needs none."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simgraph import fanout
from simgraph.choices import Strategy
from simgraph.config.settings import Settings
from simgraph.config.sizing import Size, require_memory
from simgraph.errors import InvalidInputError, NotFoundError
from simgraph.files import pairs, scored
from simgraph.files.staging import honour_tombstones
from simgraph.jobs.offline import spooled_offline
from simgraph.models.similarity.builder import NativeBuilder
from simgraph.models.similarity.changes import differences, shape
from simgraph.network.arrays import Numbers, joined
from simgraph.network.events import FOLLOWS, SHARES
from simgraph.network.rows import Pattern, Rows


def rebuild_files(
    settings: Settings,
    data: Sequence[Path],
    out: Path,
    strategy: Strategy = "scratch",
    users: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Build the SIMILAR edges from tables into `out`. A graph that is there already is the old graph."""
    began, similarity = time.monotonic(), settings.similarity
    if similarity.stories:
        raise InvalidInputError("Stories are found in a database. Leave out --stories, or import the data.")
    scored.prepare(out, data)
    with fanout.using(settings.scheduler):
        ids, shared, follows = _read(settings, data, out)
        chosen = None if users is None else _numbers(ids, users)
        builder = NativeBuilder(shared, follows, np.arange(len(ids), dtype=np.int32), similarity)
        old, of_unknown_users = scored.read_similar(out, ids)
        before = Rows.of(len(ids), *old)
        new, candidates = builder.build(strategy, before, chosen), builder.candidates
    del builder, shared, follows
    if chosen is not None:
        others = before.entries(np.setdiff1d(np.arange(len(ids)), chosen))
        new = Rows.of(len(ids), *joined([new.entries(), others]))
    changes, edges = differences(old, new).counts(), new.entries()
    scored.write(out, "similar", ids, ids, scored.in_parts(edges, "Writing SIMILAR edges"))
    return {
        "engine": "native",
        "strategy": strategy,
        **similarity.model_dump(),
        "candidates": candidates,
        **changes,
        "removed": changes["removed"] + of_unknown_users,
        **shape(edges),
        "file": str(scored.file_of(out, "similar")),
        "seconds": time.monotonic() - began,
    }


def _read(settings: Settings, data: Sequence[Path], out: Path) -> tuple[pa.Array, Pattern, Pattern]:
    with spooled_offline(data, out) as (spool, summary):
        honour_tombstones(spool, summary)
        spool.drop_shares_of_suspended()
        ids = pairs.numbered_users(spool)
        size = Size.of(
            {"users": len(ids), **{link.table: spool.count(link.table) for link in (FOLLOWS, *SHARES)}}
        )
        require_memory(settings, "rebuild --data", size.once_built(settings))
        follows, shares = pairs.pairs(spool, [FOLLOWS]), pairs.pairs(spool, SHARES)
    following = Pattern.of(len(ids), *follows)
    del follows
    return ids, Pattern.of(len(ids), *shares), following


def _numbers(ids: pa.Array, users: Sequence[str]) -> Numbers:
    found = pc.index_in(pa.array(users), ids).to_pylist()
    if None in found:
        raise NotFoundError.of("user", users[found.index(None)])
    return np.array(found, np.int32)
