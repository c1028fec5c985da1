"""Lets long work share the event loop with requests."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from simgraph import progress
from simgraph.errors import SimGraphError, UnavailableError
from simgraph.store.database import TransientError

_SLICE_SECONDS = 0.002

log = logging.getLogger("simgraph")


class Slice:
    """How long work may hold the loop before requests get their turn."""

    def __init__(self) -> None:
        self._ends = time.perf_counter() + _SLICE_SECONDS

    def is_over(self) -> bool:
        return time.perf_counter() >= self._ends

    async def give_way(self) -> None:
        await asyncio.sleep(0)
        self._ends = time.perf_counter() + _SLICE_SECONDS


async def repeat(step: Callable[[], Awaitable[None]], seconds: float) -> None:
    """Run a step for ever, with pauses. A failure is logged, and the step is tried again."""
    while True:
        try:
            with progress.reporting_to(None):  # a server's log is JSON alone
                await step()
        except Exception as error:
            if isinstance(error, UnavailableError) and not isinstance(error, TransientError):
                await asyncio.sleep(0.5 + seconds)  # the replica reports the outage, once
                continue
            extra = {"step": step.__qualname__, "error": str(error)}
            log.error("background work failed", extra=extra, exc_info=not isinstance(error, SimGraphError))
            await asyncio.sleep(5)
        await asyncio.sleep(seconds)
