"""Shows progress on standard error: bars on a terminal, occasional lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from simgraph.cli.output import printable
from simgraph.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 5


class TerminalReporter:
    def __init__(self) -> None:
        self._bars: Progress | None = None

    def note(self, message: str) -> None:
        print(printable(message), file=sys.stderr, flush=True)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            yield self._in_lines(description, total)
            return
        with self._showing() as bars:
            task = bars.add_task(printable(description), total=total)
            try:
                yield lambda amount: bars.advance(task, amount)
            finally:
                bars.remove_task(task)

    def _in_lines(self, description: str, total: float | None) -> Advance:
        done, said_at = 0.0, time.monotonic()

        def advance(amount: float) -> None:
            nonlocal done, said_at
            done += amount
            if time.monotonic() - said_at >= _SECONDS_BETWEEN_LINES:
                said_at = time.monotonic()
                self.note(f"{description}: {done / total:.0%}" if total else f"{description}: {done:,.0f}")

        return advance

    @contextmanager
    def _showing(self) -> Iterator["Progress"]:
        if self._bars:
            yield self._bars
            return
        from rich.console import Console
        from rich.progress import Progress, TextColumn

        columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
        self._bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        try:
            with self._bars:
                yield self._bars
        finally:
            self._bars = None
