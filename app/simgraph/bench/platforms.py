"""Importing a platform's file, against importing the same graph as CSV."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from simgraph.bench.captures import capture
from simgraph.bench.figures import Figure, faster
from simgraph.bench.load import Load, simadmin
from simgraph.errors import SimGraphError
from simgraph.store import state

MESSAGES = 300_000


def run(load: Load) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="simgraph-") as scratch:
        messages, tables = Path(scratch, "capture.jsonl"), Path(scratch, "tables")
        with messages.open("wb") as file:
            file.writelines(message + b"\n" for message in capture(MESSAGES))
        with load.home("empty") as home:
            ours, reading = (
                simadmin(home, "import", messages),
                simadmin(home, "import", messages, "--dry-run"),
            )
            expected = state.totals(home.database)
            simadmin(home, "export", tables)
        with load.home("empty") as home:
            theirs, their_reading = (
                simadmin(home, "import", tables),
                simadmin(home, "import", tables, "--dry-run"),
            )
            if (found := state.totals(home.database)) != expected:
                raise SimGraphError(
                    f"The capture gave {expected} and its CSV {found}, so they do not compare."
                )
    work, baseline = f"a Jetstream capture of {MESSAGES:,} messages", "the same graph as CSV"
    yield faster(f"import {work}", ours.seconds, "s", baseline, theirs.seconds, 0.5)
    yield Figure(
        "of that, reading", reading.seconds, "s", baseline=baseline, baseline_value=their_reading.seconds
    )
    yield Figure("its peak memory", ours.peak_mb, "MB", baseline=baseline, baseline_value=theirs.peak_mb)
