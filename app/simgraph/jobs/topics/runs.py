"""What a run of topics or bubbles leaves for the next: its settings, its ids, and what it had in view."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
from pydantic import BaseModel

from simgraph.config.home import Home
from simgraph.jobs.loading import horizon_of
from simgraph.models.topics.matching import lasting_ids
from simgraph.network.arrays import Numbers
from simgraph.network.network import Network
from simgraph.store.database import Database
from simgraph.store.state import LastRun, read_state, running_alone, set_state

RunKind = Literal["topics", "bubbles"]


def inputs_of(network: Network, kind: RunKind, horizon: float) -> list[int]:
    """Sum up what a run reads and a server holds, in a few numbers that differ once it is worth repeating."""
    is_read = network.is_published & network.is_public(slice(None)) & ~network.sensitive
    times = network.at[is_read & (network.at > horizon)]
    sizes = [int(network.follows.sizes().sum()), network.count_shares()] if kind == "bubbles" else []
    return [len(times), int(times.astype(np.int64).sum()), *sizes]


class Run:
    """A run under way. Its record is stored ahead of its work, so that a kill loses no setting and no id."""

    def __init__(self, database: Database, kind: RunKind, settings: BaseModel, keep_settings: bool) -> None:
        self._database, self._kind = database, kind
        last: LastRun | None = getattr(read_state(database), kind)
        self.settings = last.settings if last and keep_settings else settings.model_dump()
        self._record = last or LastRun()
        self._store(settings=self.settings, began=time.time(), inputs=[])

    def take_ids(self, old: Numbers, new: Numbers, count: int) -> Numbers:
        """Give the new groups their ids, as `lasting_ids` does, and store that these are used."""
        ids = lasting_ids(old, new, count, self._record.next_id)
        self._store(next_id=max(self._record.next_id, int(ids.max(initial=-1)) + 1))
        return ids

    def finish(self, home: Home, network: Network) -> None:
        """Store that the run has covered this network."""
        stored = read_state(self._database)
        self._store(inputs=inputs_of(network, self._kind, horizon_of(home, stored, stored.now(time.time()))))

    def _store(self, **changes: object) -> None:
        self._record = self._record.model_copy(update=changes)
        set_state(self._database, **{self._kind: self._record.model_dump_json()})


@contextmanager
def running(
    database: Database, kind: RunKind, settings: BaseModel, *, keep_settings: bool, wait_for_lock: bool
) -> Iterator[Run]:
    """Begin a run with these settings or, with `keep_settings`, with those of the last one, if any."""
    # Both kinds write the bubbles' links to topics, so they share a lock.
    with running_alone(database, "topics or bubbles job", wait_for_lock=wait_for_lock):
        yield Run(database, kind, settings, keep_settings)
