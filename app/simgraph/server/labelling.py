"""The labelling of new posts with their topic and story, behind the events that bring them."""

import asyncio
import time
from collections.abc import Callable
from itertools import islice

from simgraph.config.home import Home
from simgraph.jobs.topics.learning import Recall
from simgraph.models.topics.labels import Label, Labeller, Text
from simgraph.server.follower import Follower
from simgraph.server.notices import EventsApplied, Reloaded, Revised, TopicsChanged
from simgraph.server.routines import Routine, Slice
from simgraph.server.writer import EventWriter
from simgraph.store import topics as stored

_POSTS_A_BATCH = 500
# With more than this waiting, it is cheaper to ask the database later which they were.
_MOST_WAITING = 100_000
# After a batch it rests this many times as long as it held the event loop.
_REST = 4


class Labelling:
    """The leading server's labelling of new posts.

    The leading server's work. A post without a story is one that is due, so a crash loses nothing.
    """

    def __init__(
        self, home: Home, follower: Follower, writer: EventWriter, leads: Callable[[], bool]
    ) -> None:
        self._home, self._writer, self._leads = home, writer, leads
        self._labeller: Labeller | None = None
        self._recall = Recall(home.database)
        self._waiting: dict[str, None] = {}
        self._backlog: list[str] = []  # those that came before it was watching
        self._erased: list[str] = []
        self._starts_over = True
        self._labelling = Routine(self._step, 2, rest=0.25)
        self.routines = [self._labelling]
        follower.notices.subscribe(EventsApplied, self._note_events)
        follower.notices.subscribe(Reloaded, self._forget)
        follower.notices.subscribe(Revised, self._forget)
        follower.notices.subscribe(TopicsChanged, self._forget)

    async def _step(self) -> None:
        if not self._leads():
            self._labeller, self._starts_over = None, True
            return
        try:
            await self._work()
        except BaseException:
            self._starts_over = True
            raise

    def _forget(self, _: object = None) -> None:
        self._starts_over = True
        self._labelling.wake()

    def _note_events(self, notice: EventsApplied) -> None:
        if len(self._waiting) + len(self._erased) > _MOST_WAITING:
            self._forget()
        if self._labeller and not self._starts_over:
            for event in notice.events:
                if event.post and event.kind.action == "publish":
                    self._waiting[event.post] = None
                elif event.post and event.kind.action == "erase":
                    self._erased.append(event.post)
            self._labelling.wake()

    async def _work(self) -> None:
        if self._starts_over:
            await self._start_over()
        while (labeller := self._labeller) and self._leads() and not self._starts_over:
            await self._forget_erased(labeller)
            posts = list(islice(self._waiting, _POSTS_A_BATCH)) or self._next_of_backlog()
            for post in posts:
                self._waiting.pop(post, None)
            await self._label(labeller, posts)
            if len(posts) < _POSTS_A_BATCH and not self._backlog:
                return

    async def _start_over(self) -> None:
        database = self._home.database
        self._starts_over, self._waiting, self._erased, self._backlog = False, {}, [], []
        self._labeller, self._recall = await asyncio.to_thread(stored.labeller, database), Recall(database)
        if self._labeller:
            self._backlog = await asyncio.to_thread(stored.unlabelled, database)

    def _next_of_backlog(self) -> list[str]:
        posts = self._backlog[:_POSTS_A_BATCH]
        del self._backlog[:_POSTS_A_BATCH]
        return posts

    async def _forget_erased(self, labeller: Labeller) -> None:
        turn = Slice()
        while self._erased:
            labeller.stories.forget(self._erased.pop())
            if turn.is_over():
                await turn.give_way()

    async def _label(self, labeller: Labeller, posts: list[str]) -> None:
        if not posts:
            return
        database = self._home.database
        await self._writer.wait_until_idle()
        if texts := await asyncio.to_thread(stored.new_texts, database, posts):
            await _in_slices(labeller, await asyncio.to_thread(self._recall.around, texts))
            labels = await _in_slices(labeller, texts)
            await asyncio.to_thread(stored.write_labels, database, labeller.version, labels)


async def _in_slices(labeller: Labeller, texts: list[Text]) -> list[Label]:
    labels, turn, began = [], Slice(), time.perf_counter()
    for text in texts:
        labels.append(labeller.label(text))
        if turn.is_over():
            await asyncio.sleep(_REST * (time.perf_counter() - began))
            turn, began = Slice(), time.perf_counter()
    return labels
