"""Which posts wait for propagation, and whose turn it is: the paper's postponed computation."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(slots=True)
class Pending:
    """The work that waits for one post: new sharers to add or, with `anew`, a whole solution."""

    since: float
    due: float = math.inf
    sharers: list[int] = field(default_factory=list)
    anew: bool = False


class Schedule:
    """The queue of posts that wait for propagation.

    A post with n waiting shares is due δ / n after the first of them, so a busy post comes sooner. Among
    posts that are due, and always when δ is 0, the one that has waited longest goes first.
    """

    def __init__(self, delta_seconds: float) -> None:
        self.delta_seconds = delta_seconds
        self._outdated: set[int] = set()
        self._pending: dict[int, Pending] = {}
        self._turns: list[tuple[float, int]] = []

    def __len__(self) -> int:
        return len(self._pending) + len(self._outdated)

    def add_share(self, post: int, user: int, now: float) -> None:
        pending = self._pending_for(post, now)
        pending.sharers.append(user)
        self._bring_forward(post, pending, pending.since + self.delta_seconds / len(pending.sharers))

    def solve_anew(self, post: int, now: float) -> None:
        """Make a post due at once to be solved anew, since its scores may rest on a share that is gone."""
        pending = self._pending_for(post, now)
        pending.anew = True
        self._bring_forward(post, pending, now)

    def outdate(self, posts: Iterable[int]) -> None:
        """Mark posts to be solved anew at their next turn, or when nothing else is due.

        A change of the graph calls for this.
        """
        self._outdated.update(posts)

    def cancel(self, post: int) -> None:
        self._outdated.discard(post)
        self._pending.pop(post, None)

    def next_due(self, now: float, *, or_outdated: bool) -> tuple[int, Pending] | None:
        """Take the next post that is due or, failing that and with `or_outdated`, an outdated one."""
        while self._turns and self._turns[0][0] <= now:
            due, post = heapq.heappop(self._turns)
            if post in self._pending and self._pending[post].due == due:
                return self._take(post, now)
        return self._take(self._outdated.pop(), now, anew=True) if or_outdated and self._outdated else None

    def _take(self, post: int, now: float, *, anew: bool = False) -> tuple[int, Pending]:
        pending = self._pending.pop(post, None) or Pending(now)
        pending.anew |= anew or post in self._outdated
        self._outdated.discard(post)
        return post, pending

    def _pending_for(self, post: int, now: float) -> Pending:
        return self._pending.get(post) or self._pending.setdefault(post, Pending(now))

    def _bring_forward(self, post: int, pending: Pending, due: float) -> None:
        if due < pending.due:
            pending.due = due
            heapq.heappush(self._turns, (due, post))
