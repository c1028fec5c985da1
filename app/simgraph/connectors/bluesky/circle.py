"""The circle: the accounts whose acts are worth keeping for a feed's readers, as many as a budget allows.

It sees every message, and neither a database nor the wall clock.
"""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import Literal, NamedTuple

from simgraph.files.platforms.entries import Document
from simgraph.files.platforms.jetstream import BLOCK, FOLLOW, LIKE, MICROS, OPT_OUT, POSTS, REPOST, Message
from simgraph.units import DAY

# An account's likes outnumber its posts and reposts, and serve other readers, so each is followed by itself.
Role = Literal["posts", "likes"]
COLLECTIONS_OF: dict[Role, tuple[str, ...]] = {"posts": (POSTS, REPOST), "likes": (LIKE,)}

_HALF_LIFE = 7 * DAY
# An account is taken to have done so much on the day before it was first counted.
_ACTS_A_DAY: dict[Role, float] = {"posts": 3, "likes": 20}
# Worth is in a reader's shares. All of one reader's follows are worth so many, for each role.
_WORTH_OF_FOLLOWS: dict[Role, float] = {"posts": 50, "likes": 15}
FEWEST_FOLLOWS = 50  # with fewer, each counts as one of so many
_MOST_ACTS_A_DAY = 2_000  # of one reader. Blocks are counted apart.
# The plan leaves part of the budget for history. That is saved up, and never takes the last of it: these
# are in seconds of the budget's rate.
_PLANNED_PART = 0.9
_MOST_SAVED, _RESERVE, _URGENT_RESERVE = DAY / 2, DAY / 4, DAY / 24
_REMEMBERED_POSTS, _MOST_UNREAD, _MOST_UNASKED = 200_000, 2_000, 100


class Budget(NamedTuple):
    """The room for acts, the readers' own included."""

    acts_a_second: float
    free_acts: float  # it is negative while more is held than should be
    candidates: int  # how many accounts of each role are watched, to be chosen from


@dataclass(slots=True)
class _Candidate:
    since: float  # with `acts`, it gives the account's rate
    acts: float = 0
    votes: float = 0  # its worth from readers' follows
    credit: float = 0  # and from their shares, which fades
    is_followed: bool = False


class Circle:
    """The readers, the members, and the choice of the other accounts that are followed for them.

    An account is worth the readers who follow it, share its posts or like what it likes. Those with the most
    worth for each of their acts are followed. Until the first `plan`, only readers and members are.
    """

    def __init__(self, *, replies: bool = False) -> None:
        self.members: set[str] = set()
        self.readers: dict[str, float] = {}  # with each one's weight
        self.unread: deque[tuple[Role, str]] = deque(maxlen=_MOST_UNREAD)  # newly followed
        self.unasked: deque[str] = deque(maxlen=_MOST_UNASKED)  # posts whose earlier likers are unknown
        self.readers_part = 0.0  # of the budget's acts, at the last plan
        self._replies = replies
        self._candidates: dict[Role, dict[str, _Candidate]] = {"posts": {}, "likes": {}}
        self._shared: dict[int, list[float]] = {}  # by a post's hash: its readers' weight, and its likers
        self._acts_today: Counter[tuple[str, bool]] = Counter()
        self._budget = Budget(0, 0, 0)
        self._now = self._planned_at = 0.0
        self._own_acts = self._own_seconds = 0.0  # both fade, and give the readers' rate
        self._spent = self._spare_rate = 0.0

    def is_own(self, account: str) -> bool:
        return account in self.readers or account in self.members

    def count_followed(self) -> int:
        found = self._candidates.values()
        return len({account for some in found for account, one in some.items() if one.is_followed})

    def own_rate(self, now: float) -> float:
        """Estimate the acts a second of the readers and the members."""
        return self._own_acts / max(self._own_seconds + self._since_plan(now), 3_600)

    def keeps(self, message: Message) -> bool:
        """Learn from a message of the stream, and say whether to store it. Only additions are left out."""
        kind, account, micros, _, commit = message
        if kind != "commit" or commit["operation"] == "delete":
            return True
        collection, record, self._now = commit["collection"], commit["record"], micros / MICROS
        if collection == OPT_OUT:
            return True
        if self.is_own(account):
            return self._keeps_own(account, collection, record)
        if collection == BLOCK:
            return self.is_own(record["subject"])
        post = record["subject"]["uri"] if collection in (LIKE, REPOST) else None
        if collection == FOLLOW or (record.get("reply") and not self._replies):
            return False
        if post and hash(post) in self._shared:
            self.note_likers(post, (account,))
        if (candidate := self._candidates["likes" if collection == LIKE else "posts"].get(account)) is None:
            return False
        candidate.acts += 1
        if is_kept := candidate.is_followed and self._allowance > 0:
            self.spend(1)
        return is_kept

    def has_room_for_history(self, *, is_urgent: bool) -> bool:
        """Tell whether followed accounts' earlier acts would leave enough room for what is to come."""
        return self._allowance > self._budget.acts_a_second * (_URGENT_RESERVE if is_urgent else _RESERVE)

    def spend(self, acts: int) -> None:
        self._spent += acts

    def note_share(self, reader: str, post: str) -> None:
        """Credit a post's author, and from now on its likers, with a reader's share of it."""
        weight = self.readers[reader]
        self._add_worth("posts", post.removeprefix("at://").partition("/")[0], credit=weight)
        self._shared.setdefault(hash(post), [0, 0])[0] += weight

    def note_likers(self, post: str, likers: Iterable[str]) -> None:
        """Credit those who liked what readers shared. The more there are, the less each says."""
        if (shared := self._shared.get(hash(post))) is None:
            return
        for liker in likers:
            shared[1] += 1
            self._add_worth("likes", liker, credit=shared[0] / (shared[1] + 2))

    def note_follows(self, reader: str, follows: Collection[str]) -> None:
        """Count a new reader's follows, until the next plan counts everyone's."""
        share = self.readers[reader] / max(len(follows), FEWEST_FOLLOWS)
        for role, worth in _WORTH_OF_FOLLOWS.items():
            for account in follows:
                self._add_worth(role, account, votes=share * worth)

    def plan(self, now: float, budget: Budget, votes: Mapping[str, float]) -> None:
        """Choose anew whom to follow. `votes` has each account's share of each reader's follows, summed."""
        elapsed = self._since_plan(now)
        is_first, fade = not self._planned_at, 0.5 ** (elapsed / _HALF_LIFE)
        if now // DAY != self._planned_at // DAY:
            self._acts_today.clear()
        self._now, own_rate = now, self.own_rate(now)
        saved = math.inf if is_first else max(self._allowance, 0)  # `free_acts` has any debt
        self._spent = -min(saved, budget.free_acts, budget.acts_a_second * _MOST_SAVED)
        self._budget, self._planned_at = budget, now
        self._own_acts, self._own_seconds = self._own_acts * fade, (self._own_seconds + elapsed) * fade
        self.readers_part = own_rate / budget.acts_a_second if budget.acts_a_second > 0 else 1
        for post in list(islice(self._shared, max(len(self._shared) - _REMEMBERED_POSTS, 0))):
            del self._shared[post]
        for role in self._candidates:
            self._renew(role, votes, fade)
        self._follow_best(budget.acts_a_second * _PLANNED_PART - own_rate)
        if is_first:  # they were followed before the restart too
            self.unread.clear()

    def watch(self, now: float, candidates: int) -> None:
        """Begin to take note of accounts, as from stored shares, before any is followed."""
        self._now, self._budget = now, Budget(0, 0, candidates)

    def _since_plan(self, now: float) -> float:
        return max(now - self._planned_at, 0) if self._planned_at else 0

    def _keeps_own(self, account: str, collection: str, record: Document) -> bool:
        if account in self.readers:
            self._acts_today[counted := (account, collection == BLOCK)] += 1
            if self._acts_today[counted] > self._most_acts_a_day():
                return account in self.members
            if collection == FOLLOW:
                self.note_follows(account, [record["subject"]])
            elif collection in (LIKE, REPOST):
                if hash(post := record["subject"]["uri"]) not in self._shared:
                    self.unasked.append(post)
                self.note_share(account, post)
        self._own_acts += 1
        self.spend(1)
        return True

    def _most_acts_a_day(self) -> float:
        """Give each reader's limit, which is an even part of the budget once that is far overdrawn."""
        rate = self._budget.acts_a_second
        if self._allowance >= -rate * _RESERVE:
            return _MOST_ACTS_A_DAY
        return max(rate * DAY / len(self.readers), _ACTS_A_DAY["likes"])

    @property
    def _allowance(self) -> float:
        """How many more acts may be stored now."""
        return max(self._now - self._planned_at, 0) * self._budget.acts_a_second - self._spent

    def _add_worth(self, role: Role, account: str, *, votes: float = 0, credit: float = 0) -> None:
        """Add to an account's worth, and follow it at once if there is room."""
        candidates = self._candidates[role]
        if (candidate := candidates.get(account)) is None:
            if self.is_own(account) or len(candidates) >= 1.5 * self._budget.candidates:
                return
            candidate = candidates[account] = _Candidate(self._now)
        candidate.votes, candidate.credit = candidate.votes + votes, candidate.credit + credit
        if not candidate.is_followed and (rate := self._rate(role, candidate)) <= self._spare_rate:
            candidate.is_followed, self._spare_rate = True, self._spare_rate - rate
            self.unread.append((role, account))

    def _rate(self, role: Role, candidate: _Candidate) -> float:
        return (candidate.acts + _ACTS_A_DAY[role]) / (max(self._now - candidate.since, 0) + DAY)

    def _renew(self, role: Role, votes: Mapping[str, float], fade: float) -> None:
        candidates, now = self._candidates[role], self._now
        for account in votes.keys() - candidates.keys():
            candidates[account] = _Candidate(now)
        for account, one in candidates.items():
            one.votes, one.credit = votes.get(account, 0) * _WORTH_OF_FOLLOWS[role], one.credit * fade
            one.acts, one.since = one.acts * fade, now - (now - one.since) * fade
        others = (item for item in candidates.items() if not self.is_own(item[0]))
        best = nlargest(self._budget.candidates, others, key=lambda item: item[1].votes + item[1].credit)
        self._candidates[role] = {account: one for account, one in best if one.votes + one.credit > 1e-4}

    def _follow_best(self, room: float) -> None:
        ranked = sorted(
            (-(one.votes + one.credit) / (rate := self._rate(role, one)), rate, role, account)
            for role, candidates in self._candidates.items()
            for account, one in candidates.items()
        )
        for _, rate, role, account in ranked:
            candidate, room = self._candidates[role][account], room - rate
            if room >= 0 and not candidate.is_followed and len(self.unread) < _MOST_UNREAD:
                self.unread.appendleft((role, account))
            candidate.is_followed = room >= 0
        self._spare_rate = max(room, 0)
