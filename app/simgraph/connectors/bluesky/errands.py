"""The fetching that goes on beside a stream, in a thread of its own."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sized
from threading import Event, Thread
from typing import Any

from simgraph import progress
from simgraph.connectors.bluesky.intake import Intake, Notes
from simgraph.errors import SimGraphError
from simgraph.files.platforms.jetstream import Message

Step = Callable[[], Coroutine[Any, Any, None]]

_TICK_SECONDS, _SECONDS_AFTER_FAILURE = 0.1, 2
_SECONDS_TO_FINISH = 60  # look-ups are paced, so a backlog of them can take hours
_MESSAGES_A_COMMIT = 2_000  # so that the stream gets its turn between two


class Errands:
    """An event loop that takes a few steps again and again. They start tasks, whose failures end nothing."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._tasks: set[asyncio.Task[None]] = set()
        self._workers: Counter[Step] = Counter()
        self._undelivered: list[tuple[list[Message], Notes]] = []
        self._delivering = asyncio.Lock()
        self._finishing, self._stopping = Event(), Event()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._thread: Thread | None = None

    def begin(self, first: Step, steps: Iterable[Step]) -> None:
        """Take the first step here, so that its failure is the caller's, and then start the thread."""
        self._runner.run(first())
        self._thread = Thread(target=self._run, args=(list(steps),), daemon=True)
        self._thread.start()

    def end(self, *, at_once: bool) -> None:
        """Stop, at once or after a while to finish in. The next stream takes up what is left."""
        if self._thread:
            self._finishing.set()
            self._thread.join(0 if at_once else _SECONDS_TO_FINISH)
            self._stopping.set()
            self._thread.join()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(_guarded(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def work_off(self, queue: Sized, take_next: Step, workers: int) -> None:
        """Keep up to so many tasks taking from a queue, until it is empty."""

        async def work() -> None:
            try:
                while len(queue):
                    await take_next()
            finally:
                self._workers[take_next] -= 1

        for _ in range(min(workers - self._workers[take_next], len(queue))):
            self._workers[take_next] += 1
            self.start(work())

    async def deliver(self, messages: list[Message], notes: Notes) -> None:
        """Store records from accounts' own servers, together with all others that are ready."""
        self._undelivered.append((messages, notes))
        async with self._delivering:
            ready, self._undelivered = self._undelivered, []
            if ready:
                merged: dict[str, dict[str, int]] = {}
                for account, noted in (item for _, some in ready for item in some.items()):
                    merged.setdefault(account, {}).update(noted)
                await asyncio.to_thread(self._store, [one for some, _ in ready for one in some], merged)

    async def locked[Result](self, work: Callable[[], Result]) -> Result:
        """Do work on the circle, between two of the stream's batches."""

        def in_turn() -> Result:
            with self._intake.lock:
                return work()

        return await asyncio.to_thread(in_turn)

    def _store(self, messages: list[Message], notes: Notes) -> None:
        for start in range(0, len(messages) or 1, _MESSAGES_A_COMMIT):
            end = start + _MESSAGES_A_COMMIT
            self._intake.take_fetched(
                messages[start:end], "repository", notes if end >= len(messages) else {}
            )

    def _run(self, steps: list[Step]) -> None:
        with self._runner:
            self._runner.run(self._loop(steps))

    async def _loop(self, steps: list[Step]) -> None:
        while not self._stopping.is_set():
            is_last = self._finishing.is_set() and not self._tasks
            for step in steps:
                await _guarded(step())
            if is_last and not self._tasks:
                return
            await asyncio.sleep(_TICK_SECONDS)


async def _guarded(work: Awaitable[None]) -> None:
    try:
        await work
        return
    except SimGraphError as error:
        progress.note(f"Fetched records were not stored, and will be fetched again: {error}")
    except Exception:
        logging.getLogger("simgraph").exception("fetching failed")
    await asyncio.sleep(_SECONDS_AFTER_FAILURE)
