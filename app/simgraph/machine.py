"""The memory of the machine, or of the container that this runs in."""

import ctypes
import multiprocessing
import os
import platform
import signal
import threading
from pathlib import Path, PurePosixPath


def machine_memory_mb(root: Path = Path("/")) -> int:
    """Return the machine's memory, or the container's limit if that is lower."""
    import psutil

    return min([psutil.virtual_memory().total, *_cgroup_limits(root)]) >> 20


def free_memory_mb() -> int:
    """Return the memory that a new process could take, caches included, up to the container's limit."""
    import psutil

    return min(int(psutil.virtual_memory().available) >> 20, machine_memory_mb())


def _cgroup_limits(root: Path) -> list[int]:
    """List the byte limits on this process's control groups (v1 or v2) and on all groups above them."""
    membership, mount = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    files: list[Path] = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        group = PurePosixPath(line.split(":", 2)[2].lstrip("/"))
        for level in (group, *group.parents):
            files += [mount / level / "memory.max", mount / "memory" / level / "memory.limit_in_bytes"]
    limits = (file.read_text().strip() for file in files if file.exists())
    return [int(limit) for limit in limits if limit.isdigit()]


def return_free_memory() -> None:
    """Give freed memory back to the system. glibc's allocator would keep a load's scratch space for good."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def end_with_the_parent() -> None:
    """Have this process, which `multiprocessing` started, get SIGTERM when its parent ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait, daemon=True).start()
