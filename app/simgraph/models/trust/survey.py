"""One pass over a network, for what trust is computed from: who vouches for whom, and who acted when."""

from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Flags, Floats, Longs, Numbers, Steps, blocks_of
from simgraph.network.network import NOBODY, Network
from simgraph.network.rows import END, START, Pattern, RowArrays

_LINKS_A_STEP, _POSTS_A_STEP = 100_000, 500_000


class Vouches(NamedTuple):
    """Whom some consecutive users vouch for: user `first + i` for `targets[bounds[i] : bounds[i + 1]]`."""

    first: int
    bounds: Longs
    targets: Numbers


class Survey(NamedTuple):
    """A network's vouches and acts. A user vouches for those whom they follow, and whose posts they share.

    The arrays go by user. Erased and suspended users have no vouches in either direction, and no acts.
    """

    vouches: list[Vouches]
    vouch_counts: Longs
    is_active: Flags  # follows someone, or has shared a post
    is_author: Flags
    first_followed: Floats
    first_act: Floats  # UNDATED with a follow that has no time, and infinite without any act
    last_act: Floats  # of those that have a time, or −∞
    signed_share: float  # of the posts, those that have an author


def surveyed(network: Network) -> Steps[Survey]:
    """Survey a network, which may change between the steps."""
    count, post_count = len(network.users), len(network.posts)
    is_absent = network.is_absent(np.arange(count, dtype=np.int32))
    past = network.past
    first_act, last_act = past.first_act[:count].copy(), past.last_act[:count].copy()
    is_author, first_followed = past.is_author[:count].copy(), np.full(count, np.inf)
    signed = posts = 0
    for start in range(0, post_count, _POSTS_A_STEP):
        some = slice(start, min(start + _POSTS_A_STEP, post_count))
        at, (spans, _, times) = network.at[some], network.share_index()[1].arrays
        stands = ~network.deleted[some] & (at > past.horizon)
        authors = np.where(stands, network.author[some], np.int32(NOBODY))
        posts, signed = posts + int(stands.sum()), signed + int(np.sum(authors != NOBODY))
        _date_authors(
            authors, at, network.is_published[some], spans[some], times, is_author, first_act, last_act
        )
        yield
    links = network.follows.sizes()[:count] + network.share_index()[0].sizes()[:count]
    links += past.authors.sizes()[:count]
    vouches, marks = [], np.full(count, NOBODY, np.int32)
    for block in blocks_of(links, _LINKS_A_STEP):
        first, end = block.start, block.stop
        acts = network.follows.arrays, network.share_index()[0].arrays, past.authors
        found = _vouches(
            first, end, *acts, network.author, is_absent, marks, first_followed, first_act, last_act
        )
        vouches.append(Vouches(first, *found))
        yield
    first_act[is_absent], last_act[is_absent] = np.inf, -np.inf
    counts = np.concatenate([np.zeros(0, np.int64), *(np.diff(block.bounds) for block in vouches)])
    is_active = ((links > 0) | (past.share_counts[:count] > 0)) & ~is_absent
    return Survey(
        vouches, counts, is_active, is_author, first_followed, first_act, last_act, signed / max(posts, 1)
    )


@kernel
def _date_authors(
    authors: Numbers,
    at: Floats,
    is_published: Flags,
    share_spans: Longs,
    share_times: Floats,
    is_author: Flags,
    first_act: Floats,
    last_act: Floats,
) -> None:
    """Mark the authors, and date their acts by their posts. A post that was first seen in a share is no act.

    The first four arrays are parallel, and the last three go by user.
    """
    for i, author in enumerate(authors):
        if 0 <= author < len(is_author):
            is_author[author], is_act = True, True
            if not is_published[i]:
                for time in share_times[share_spans[i, START] : share_spans[i, END]]:
                    is_act &= at[i] < time
            if is_act:
                first_act[author] = min(first_act[author], at[i])
                last_act[author] = max(last_act[author], at[i])


@kernel
def _vouches(
    first: int,
    end: int,
    follows: RowArrays,
    shared: RowArrays,
    old_authors: Pattern,
    authors: Numbers,
    is_absent: Flags,
    marks: Numbers,
    first_followed: Floats,
    first_act: Floats,
    last_act: Floats,
) -> tuple[Longs, Numbers]:
    """Give the bounds and targets of the users in [first, end), and date their follows and acts.

    The next three have a row for each user, and `authors` goes by post. The rest go by user; `marks`
    holds who last vouched for each, which keeps out repeats.
    """
    old_spans, room = old_authors.spans, 0
    room += (old_spans[first:end, END] - old_spans[first:end, START]).sum()
    for spans, _, _ in (follows, shared):
        room += (spans[first:end, END] - spans[first:end, START]).sum()
    bounds, targets, count = np.zeros(end - first + 1, np.int64), np.empty(room, np.int32), 0
    for user in range(first, end):
        marks[user] = user
        for kind, (spans, keys, times) in enumerate((follows, shared)):
            for i in range(spans[user, START], spans[user, START if is_absent[user] else END]):
                first_act[user] = min(first_act[user], times[i])
                last_act[user] = max(last_act[user], times[i])
                target = authors[keys[i]] if kind else keys[i]
                if 0 <= target < len(marks) and marks[target] != user and not is_absent[target]:
                    marks[target], targets[count] = user, target
                    if kind == 0:
                        first_followed[target] = min(first_followed[target], times[i])
                    count += 1
        for target in old_authors.keys[
            old_spans[user, START] : old_spans[user, START if is_absent[user] else END]
        ]:
            if 0 <= target < len(marks) and marks[target] != user and not is_absent[target]:
                marks[target], targets[count] = user, target
                count += 1
        bounds[user - first + 1] = count
    return bounds, targets[:count]


def pass_on(survey: Survey, amounts: Longs, received: Longs) -> Steps[None]:
    """Add each user's amount to what each of those whom they vouch for has received. Both go by user."""
    for block in survey.vouches:
        _pass_on(block, amounts, received)
        yield


@kernel
def _pass_on(vouches: Vouches, amounts: Longs, received: Longs) -> None:
    first, bounds, targets = vouches
    for i in range(len(bounds) - 1):
        amount = amounts[first + i]
        if amount:
            for target in targets[bounds[i] : bounds[i + 1]]:
                received[np.uint32(target)] += amount
