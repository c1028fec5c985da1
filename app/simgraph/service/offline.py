"""A network from files or frames, with no database."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from simgraph import progress
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.ids import Ids
from simgraph.network.links import LINKS
from simgraph.network.network import NOBODY, Network
from simgraph.sources.reading import Inputs
from simgraph.sources.staging import Staged, stage


def read_network(inputs: Inputs) -> Network:
    """The network that importing these paths, or these frames by name, would make."""
    with staged_offline(inputs) as staged:
        return network_of(staged)


@contextmanager
def staged_offline(inputs: Inputs) -> Iterator[Staged]:
    with tempfile.TemporaryDirectory(prefix="simgraph-") as folder:
        workdir = Path(folder)
        with stage(inputs, now=int(time.time()), workdir=workdir, rejects=workdir / "rejects.csv") as staged:
            if rejected := staged.summary.rejected:
                progress.note(
                    f"Left out {rejected:,} bad rows. `simadmin import` lists them with the reasons."
                )
            for name, why in staged.summary.skipped.items():
                progress.note(f"Skipped {name}: {why}")
            yield staged


def network_of(staged: Staged) -> Network:
    users, posts = staged.numbered("users"), staged.numbered("posts")
    network = Network(Ids(users["user"].to_pylist()), Ids(posts["post"].to_pylist()))
    network.opted_out[: len(users)] = users["opted_out"].fill_null(False).to_numpy()
    _fill_posts(network, posts)
    for link in LINKS:
        rows = staged.numbered(link.table)
        network.set_links(link, _numbers(rows["source"]), _numbers(rows["target"]), _times(rows["time"]))
    return network


def _fill_posts(network: Network, posts: pa.Table) -> None:
    count = len(posts)
    published, author = _times(posts["published"]), _numbers(posts["author"])
    network.is_published[:count] = ~np.isnan(published)
    network.at[:count] = np.where(np.isnan(published), _times(posts["first_seen"]), published)
    network.author[:count] = np.where(author == NOBODY, _numbers(posts["cited_author"]), author)
    network.hidden[:count] = posts["hidden"].fill_null(False).to_numpy()
    for post, labels in enumerate(zip(posts["lang"].to_pylist(), posts["group"].to_pylist(), strict=True)):
        network.describe(post, *labels)


def _numbers(column: pa.ChunkedArray) -> Numbers:
    return np.array(column.fill_null(NOBODY).to_numpy(), np.int32)


def _times(column: pa.ChunkedArray) -> Floats:
    """NaN where unknown."""
    return np.array(column.to_numpy(), np.float64)
