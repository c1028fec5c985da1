"""Gives new posts their topic and story, behind the events that bring them."""

import asyncio
import time
from collections.abc import Callable
from itertools import islice

from simgraph.config.home import Home
from simgraph.jobs.topics.learning import Recall
from simgraph.models.topics.labels import Label, Labeller, Text
from simgraph.server.follower import Replica
from simgraph.server.slices import Slice
from simgraph.server.writer import Committer
from simgraph.store import topics as stored
from simgraph.store.log import Change

_POSTS_A_BATCH = 500
# With more than this waiting, it is cheaper to ask the database later which they were.
_MOST_WAITING = 100_000
# After a batch it rests this many times as long as it held the event loop.
_REST = 4


class Labelling:
    """The leading server's work. A post without a story is one that is due, so a crash loses nothing."""

    def __init__(self, home: Home, replica: Replica, committer: Committer, leads: Callable[[], bool]) -> None:
        self._home, self._committer, self._leads = home, committer, leads
        self._labeller: Labeller | None = None
        self._recall = Recall(home.database)
        self._waiting: dict[str, None] = {}
        self._backlog: list[str] = []  # those that came before it was watching
        self._erased: list[str] = []
        self._starts_over = True
        replica.watchers.append(self._note)

    async def step(self) -> None:
        if not self._leads():
            self._labeller, self._starts_over = None, True
            return
        try:
            await self._work()
        except BaseException:
            self._starts_over = True
            raise

    def _note(self, change: Change) -> None:
        if change.kind == "reload" or len(self._waiting) + len(self._erased) > _MOST_WAITING:
            self._starts_over = True
        elif change.kind == "events" and self._labeller and not self._starts_over:
            for event in change.body:
                if event.type == "post":
                    self._waiting[event.post] = None
                elif event.type == "delete_post":
                    self._erased.append(event.post)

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
        await self._committer.lull()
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
