import itertools
import subprocess
import sys

import pytest

from simgraph.errors import SimGraphError
from simgraph.localdb import staging
from simgraph.localdb.layout import Layout

SWAP_AND_DIE = """
import itertools, os, sys
from pathlib import Path
from simgraph.localdb import staging
from simgraph.localdb.layout import Layout

layout, steps = Layout(Path(sys.argv[1])), itertools.count()

def die_at_the_chosen_step(event, arguments):
    if event in ("os.rename", "os.rmdir") and next(steps) == int(sys.argv[2]):
        os._exit(9)

with staging.side_folder(layout) as side:
    for folder in side.database_folders():
        folder.mkdir(parents=True)
        (folder / "new").touch()
    sys.addaudithook(die_at_the_chosen_step)
    staging.swap_in(layout, staging.PreparedDatabase(side))
"""


def test_a_kill_at_any_step_of_a_swap_leaves_the_old_or_the_new_database(tmp_path):
    outcomes = []
    for step in itertools.count():
        layout = Layout(tmp_path / str(step))
        for folder in layout.database_folders():
            folder.mkdir(parents=True)
            (folder / "old").touch()
        exit_status = subprocess.call([sys.executable, "-c", SWAP_AND_DIE, layout.root, str(step)])
        staging.settle(layout)
        outcomes.append([file.name for folder in layout.database_folders() for file in folder.iterdir()])
        assert not layout.incoming.root.exists()
        assert not list(layout.staging.glob("*/"))
        if exit_status != 9:
            break
    assert exit_status == 0
    assert step > 3
    assert outcomes == [["old", "old"]] + [["new", "new"]] * step


def test_a_side_folder_lasts_exactly_as_long_as_its_owner_needs_it(tmp_path):
    with staging.side_folder(Layout(tmp_path)) as side:
        staging.sweep(Layout(tmp_path))
        assert side.root.exists()
    assert not side.root.exists()


def test_an_expired_preparation_is_refused(tmp_path):
    with staging.side_folder(Layout(tmp_path)) as side:
        prepared = staging.PreparedDatabase(side)
    with pytest.raises(SimGraphError, match="no prepared database"):
        staging.swap_in(Layout(tmp_path), prepared)
