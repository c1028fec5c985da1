"""A small file system of the suite's own, so that no real disk is ever filled."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


class SkippedError(Exception):
    """A scenario cannot be staged on this machine."""


@dataclass(frozen=True)
class Disk:
    """A folder that can be filled up if it is a file system of the suite's own."""

    folder: Path
    is_own: bool

    @contextmanager
    def full(self, spare_bytes: int = 0) -> Iterator[None]:
        """Keep the disk full during the block, but for `spare_bytes`."""
        if not self.is_own:
            raise SkippedError(
                "this user may not mount a tmpfs. On Linux, run it under `unshare --map-root-user --mount`"
            )
        with tempfile.TemporaryFile(dir=self.folder, buffering=0) as filler:
            with suppress(OSError):  # others write too
                while (room := shutil.disk_usage(self.folder).free - spare_bytes) > 0:
                    filler.write(bytes(min(room, 1 << 24)))
            yield


@contextmanager
def small_disk(megabytes: int) -> Iterator[Disk]:
    """Mount a tmpfs where that is allowed, and otherwise yield a plain folder that refuses to be filled."""
    with tempfile.TemporaryDirectory(prefix="simgraph-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "simgraph", folder]
        if sys.platform == "linux":
            with suppress(FileNotFoundError):
                subprocess.run(mount, capture_output=True, check=False)
        is_own = os.path.ismount(folder)
        try:
            yield Disk(Path(folder).resolve(), is_own)
        finally:
            if is_own:
                subprocess.run(["umount", "--lazy", folder], check=True)
