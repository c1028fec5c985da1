"""Keeps progress bars out of a running server's log, which is one JSON object a line."""

import logging
from contextlib import AbstractContextManager, nullcontext

from simgraph import progress


class _LogReporter:
    def note(self, message: str) -> None:
        logging.getLogger("simgraph").info(message)

    def task(self, description: str, total: float | None) -> AbstractContextManager[progress.Advance]:
        return nullcontext(lambda _: None)


def reporting_to_the_log() -> AbstractContextManager[None]:
    """Tasks and threads that are started within this keep to it."""
    return progress.reporting_to(_LogReporter())
