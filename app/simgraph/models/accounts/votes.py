"""The strength of a tie: one vote each for a follow, a reply, a retweet and a shared hashtag."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.accounts.profiles import Entries, Facts
from simgraph.network.arrays import Flags, Floats, Numbers
from simgraph.network.events import RETWEETS
from simgraph.network.network import NOBODY, Network
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays, Rows

_LEAST_VOTE, _MOST_VOTE = 0.01, 10
_USERS_A_BLOCK = 1_000


class Links(NamedTuple):
    """A copy of what the network holds about some users, which another thread may then read."""

    users: Numbers
    follows: Entries
    retweets: Entries  # user → author, once for each retweet

    @classmethod
    def read(cls, network: Network, users: Numbers) -> Links:
        sharers, posts, times = network.links[RETWEETS].entries(users)
        authors = np.where(network.deleted[posts], NOBODY, network.author[posts])
        old_sharers, old_authors = network.past.retweeted(users)
        old = Entries(
            old_sharers, np.where(network.erased[old_authors], NOBODY, old_authors), np.ones(len(old_sharers))
        )
        retweets = Entries.joined(Entries(sharers, authors, times), old)
        return cls(users, Entries(*network.follows.entries(users)), retweets)


def is_evidence(network: Network, users: Numbers, bot_follows: int) -> Flags:
    """Flag the users whose ties say something about others."""
    return (network.follows.sizes(users) <= bot_follows) & ~network.is_absent(users)


def links_of_people(network: Network, bot_follows: int) -> Iterator[Links]:
    """Copy the links of those who are evidence, a block of users at a time."""
    for users in user_blocks(network):
        yield Links.read(network, users[is_evidence(network, users, bot_follows)])


def user_blocks(network: Network) -> Iterator[Numbers]:
    """Yield the users, in blocks that take about a millisecond to copy."""
    count = len(network.users)
    for start in range(0, count, _USERS_A_BLOCK):
        yield np.arange(start, min(start + _USERS_A_BLOCK, count), dtype=np.int32)


class Votes:
    """The facts that, with follows and retweets, decide the strength of a tie."""

    def __init__(self, facts: Facts, users: int) -> None:
        self._replies = Rows.of(users, *facts.replies)
        self._weights = Rows.of(users, *facts.weights)
        self._hashtags = Rows.of(users, *facts.hashtags.entries)

    def reserve(self, users: int) -> None:
        for rows in (self._replies, self._weights, self._hashtags):
            rows.reserve(users)

    def ties(self, links: Links) -> Entries:
        """Add up the votes for each tie of the users in `links`.

        A hashtag strengthens a tie and makes none: a common one would tie everyone to everyone.
        """
        followers, followees, _ = links.follows
        # A follow of weight w counts log2(1 + w), which is 1 for the weight that is assumed.
        weights = _weights_of(followers, followees, self._weights.arrays)
        follows = Entries(followers, followees, np.log2(1 + weights.clip(0)).clip(_LEAST_VOTE, _MOST_VOTE))
        others = [_once(links.retweets), _once(Entries(*self._replies.entries(links.users)))]
        ties = Entries.joined(follows, *others).summed() if any(len(e.users) for e in others) else follows
        ties = ties.where(ties.users != ties.keys)
        return ties._replace(values=ties.values + _share_a_key(ties.users, ties.keys, self._hashtags.arrays))


def _once(pairs: Entries) -> Entries:
    if not len(pairs.users):
        return pairs
    users, keys, _ = pairs.where(pairs.keys != NOBODY).summed()
    return Entries(users, keys, np.ones(len(users)))


@kernel
def _weights_of(users: Numbers, others: Numbers, rows: RowArrays) -> Floats:
    """Give each pair's value in `rows`, or 1. `users`, `others` and the result are (pairs,)."""
    spans, keys, values = rows
    found = np.ones(len(users))
    for i in range(len(users)):
        place = place_of(spans, keys, users[i], others[i])
        if place >= 0:
            found[i] = values[place]
    return found


@kernel
def _share_a_key(users: Numbers, others: Numbers, rows: RowArrays) -> Flags:
    """Flag the pairs whose rows have a key in common. `users`, `others` and the result are (pairs,)."""
    spans, keys, _ = rows
    found = np.zeros(len(users), np.bool_)
    for i in range(len(users)):
        a, b = spans[users[i], START], spans[others[i], START]
        while a < spans[users[i], END] and b < spans[others[i], END] and not found[i]:
            found[i] = keys[a] == keys[b]
            a, b = a + (keys[a] < keys[b]), b + (keys[b] < keys[a])
    return found
