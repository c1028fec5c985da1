"""A network from files or frames, with no database."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simgraph import progress
from simgraph.files.hints import Hints
from simgraph.files.reading import Inputs
from simgraph.files.spool import Spool
from simgraph.files.staging import Staged, spooled
from simgraph.files.summary import Summary
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.events import FLAGS, LINKS
from simgraph.network.ids import Ids
from simgraph.network.network import NOBODY, Network


def read_network(inputs: Inputs) -> Network:
    """Read the network that importing these paths, or these frames by name, would make."""
    with staged_offline(inputs) as staged:
        return history_of(staged)


def history_of(staged: Staged) -> Network:
    """Build a network in memory with the terms of its texts, as training and evaluation need it."""
    network = network_of(staged)
    with progress.task("Reading texts") as advance:
        for row in _rows_with(staged.numbered("posts"), "text", "given_hashtags"):
            network.texts.read(*row)
            advance(1)
    return network


@contextmanager
def staged_offline(inputs: Inputs) -> Iterator[Staged]:
    """Stage the inputs in a temporary folder."""
    with spooled_offline(inputs) as (spool, summary):
        yield Staged(spool, summary)


@contextmanager
def spooled_offline(inputs: Inputs, under: Path | None = None) -> Iterator[tuple[Spool, Summary]]:
    """Spool the inputs in a temporary folder, under the system's own unless another is given."""
    with tempfile.TemporaryDirectory(prefix="simgraph-") as folder:
        rejects, now = Path(folder) / "rejects.csv", int(time.time())
        with spooled(inputs, Hints.of(None, None), now, under or Path(folder), rejects) as (spool, summary):
            if summary.rejected:
                progress.note(
                    f"Left out {summary.rejected:,} bad rows. `simadmin import` lists them with the reasons."
                )
            for name, why in summary.skipped.items():
                progress.note(f"Skipped {name}: {why}")
            yield spool, summary
    pa.default_memory_pool().release_unused()


def network_of(staged: Staged) -> Network:
    """Build a network in memory from staged tables, without the terms of its texts."""
    users, posts = staged.numbered("users"), staged.numbered("posts")
    network = Network(Ids(users["user"].to_pylist()), Ids(posts["post"].to_pylist()))
    for flag in FLAGS:
        column = (users if flag.on == "user" else posts)[flag.name]
        network.flags[flag][: len(column)] = column.fill_null(False).to_numpy()
    network.joined[: len(users)] = _times(users["joined"])
    network.trusted[: len(users)] = users["trusted"].fill_null(False).to_numpy()
    network.undiscoverable[: len(users)] = ~users["discoverable"].fill_null(True).to_numpy()
    for row in _rows_with(users, "handle"):
        network.set_handle(*row)
    for row in _rows_with(users, "interests"):
        network.set_interests(*row)
    _fill_posts(network, posts)
    for link in LINKS:
        rows = staged.numbered(link.table)
        network.set_links(link, _numbers(rows["source"]), _numbers(rows["target"]), _times(rows["time"]))
    network.traits = staged.traits
    return network


def _fill_posts(network: Network, posts: pa.Table) -> None:
    count = len(posts)
    published, author = _times(posts["published"]), _numbers(posts["author"])
    network.is_published[:count] = ~np.isnan(published)
    network.at[:count] = np.where(np.isnan(published), _times(posts["first_seen"]), published)
    network.author[:count] = np.where(author == NOBODY, _numbers(posts["cited_author"]), author)
    network.parent[:count] = _numbers(posts["reply_to"])
    network.awaited[:count] = posts["awaited"].fill_null(False).to_numpy()
    network.quoted[:count] = _numbers(posts["quote_of"])
    network.sensitive[:count] = posts["sensitive"].fill_null(False).to_numpy()
    network.for_followers[:count] = pc.equal(posts["visibility"], "followers").fill_null(False).to_numpy()
    for row in _rows_with(posts, "lang", "group"):
        network.describe(*row)


def _rows_with(table: pa.Table, *columns: str) -> Iterator[Any]:
    """Yield the number and these columns of each row that has a value in any of them."""
    is_given = reduce(pc.or_, (table[column].is_valid() for column in columns))
    numbers = pc.indices_nonzero(is_given.combine_chunks())
    return zip(
        numbers.to_pylist(), *(table[column].take(numbers).to_pylist() for column in columns), strict=True
    )


def _numbers(column: pa.ChunkedArray) -> Numbers:
    return np.array(column.fill_null(NOBODY).to_numpy(), np.int32)


def _times(column: pa.ChunkedArray) -> Floats:
    """Convert a column of times to floats, with NaN where one is unknown."""
    return np.array(column.to_numpy(), np.float64)
