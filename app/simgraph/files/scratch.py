"""A private folder for one import, which does not outlast even a killed one for long."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from simgraph.errors import SimGraphError

_PREFIX = "staging-"


@contextmanager
def scratch_in(workdir: Path) -> Iterator[Path]:
    with ExitStack() as held:
        try:
            workdir.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(workdir)
            folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix=_PREFIX, dir=workdir)))
            held.enter_context(FileLock(folder / "lock"))
            # Others test the lock only while this mark shows that it has been taken.
            (folder / "locked").touch()
            held.callback((folder / "locked").unlink)
        except OSError as error:
            raise SimGraphError(f"Cannot work in {workdir}: {error}. Check its permissions.") from None
        yield folder


def _remove_abandoned(workdir: Path) -> None:
    for mark in workdir.glob(f"{_PREFIX}*/locked"):
        with suppress(OSError):  # which includes a lock that is held
            with FileLock(mark.with_name("lock"), timeout=0):
                pass
            shutil.rmtree(mark.parent)
