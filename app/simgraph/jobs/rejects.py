"""The removal of what was erased from the home's files of bad rows."""

from simgraph.config.home import Home
from simgraph.files import rejects
from simgraph.store import erasure


def scrub_rejects(home: Home) -> None:
    """Once anything is erased, remove all rows' contents: a row that could not be read may be anyone's."""
    if (files := rejects.with_contents(home.settings.home / "rejects")) and erasure.has_tombstones(
        home.database
    ):
        for file in files:
            rejects.remove_contents(file)
