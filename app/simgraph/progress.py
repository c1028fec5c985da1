"""Progress reports from long work to whoever is watching: a terminal, a job's record, or no one."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Protocol

Advance = Callable[[float], None]


class Reporter(Protocol):
    """A receiver of the steps and notes of long work."""

    def task(self, description: str, total: float | None) -> AbstractContextManager[Advance]: ...

    def note(self, message: str) -> None: ...


_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting_to(reporter: Reporter | None) -> Iterator[None]:
    """Send the block's progress to this reporter, or nowhere if it is None."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Open a step of `total` units (None when unknown); call what it yields with each amount done."""
    reporter = _reporter.get()
    return reporter.task(description, total) if reporter else nullcontext(lambda _: None)


def note(message: str) -> None:
    """Send a message to the current reporter, if there is one."""
    if reporter := _reporter.get():
        reporter.note(message)
