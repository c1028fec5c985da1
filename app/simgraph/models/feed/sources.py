"""Candidate sources: the groups of accounts whose shares and posts say something about one reader."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simgraph.compiled import kernel, summing_kernel
from simgraph.models.activity import Activity
from simgraph.models.posts import Context, followees_to_read
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Longs, Numbers, kth_largest, top_k
from simgraph.network.network import NOBODY
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays

# The time scales of co-sharing, in seconds.
_MINUTES, _HOUR, _HALF_DAY = 600.0, 3_600.0, 43_200.0
_WEAK = 0.5  # an act of less weight finds no co-sharers


class Accounts(NamedTuple):
    """Distinct users, each with a positive weight."""

    users: Numbers
    weights: Floats


NO_ONE = Accounts(NO_NUMBERS, NO_FLOATS)


class Trusted(NamedTuple):
    """Who counts as trusted among a source's accounts."""

    trust: Floats  # by user
    least: float


class Latest(NamedTuple):
    """The reader's acts in which co-sharers are sought, newest first."""

    posts: Numbers = NO_NUMBERS
    times: Floats = NO_FLOATS


class CandidateSources(NamedTuple):
    """The weighted groups of accounts whose shares and posts become a reader's candidates."""

    neighbors: Accounts = NO_ONE  # the reader's SIMILAR edges
    borrowed: Accounts = NO_ONE  # for a reader who has none, those of the followees
    followees: Accounts = NO_ONE
    leaders: Accounts = NO_ONE  # co-sharers who share shortly before the reader
    peers: Accounts = NO_ONE  # co-sharers of what the reader shared lately, at about the same time
    authors: Accounts = NO_ONE  # whom the reader shares or otherwise engages with
    cosharers: Accounts = NO_ONE  # of the reader's latest posts, at any time
    latest: Latest = Latest()


def find_sources(
    context: Context,
    user: int,
    activity: Activity,
    shunned: Numbers,
    trust: Trusted | None,
    settings: FeedSettings,
    scratch: Floats,
) -> CandidateSources:
    """Read a user's sources off the current state, without the `shunned` accounts.

    With `trust`, the weights of untrusted accounts are capped. `scratch` goes by user, is zero and is
    left so.
    """
    if user == NOBODY:
        return CandidateSources()
    network, edges = context.network, context.scores.graph.influencers
    followees = followees_to_read(network, context.window, user, settings.max_followees)
    if len(shunned):
        followees = np.setdiff1d(followees, shunned, assume_unique=True)
    neighbors, borrowed = edges.keys(user).copy(), NO_ONE
    # The closest few neighbours say far more than their similarity alone suggests.
    closeness = edges.values(user) ** settings.neighbor_sharpness
    if not len(neighbors):
        theirs = _sum_by_account(*edges.entries(followees)[1:], scratch)
        borrowed = _normalised(*_strongest(*theirs, settings.max_accounts, trust))
    latest = _latest(context, activity, settings)
    sources = (
        _normalised(neighbors, closeness if trust is None else _capped(neighbors, closeness, *trust)),
        borrowed,
        Accounts(followees, np.ones(len(followees)) / network.follows.size(user)),
        *_from_activity(context, user, activity, latest, trust, settings, scratch),
    )
    if len(shunned):
        return CandidateSources._make((*(_without(source, shunned) for source in sources), latest))
    return CandidateSources(*sources, latest)


def _from_activity(
    context: Context,
    user: int,
    activity: Activity,
    latest: Latest,
    trust: Trusted | None,
    settings: FeedSettings,
    scratch: Floats,
) -> tuple[Accounts, Accounts, Accounts, Accounts]:
    """Find the user's leaders, peers, authors and co-sharers, from the posts that the user engaged with."""
    (shared, sharers), (posts, times, strengths) = context.network.share_index(), activity
    authors = context.network.author.take(posts)
    if context.network.past.share_counts[user]:
        old_authors, old_times = context.network.past.shares_of(user)
        authors, times = np.concatenate((authors, old_authors)), np.concatenate((times, old_times))
        strengths = np.concatenate((strengths, np.ones(len(old_times))))
    if not len(authors):
        return NO_ONE, NO_ONE, NO_ONE, NO_ONE
    users, weights = co_sharers(user, *latest, shared.arrays[0], sharers.arrays, scratch)
    # An author weighs their part of the reader's shares, and more for a share of the last hours.
    hours = np.maximum(context.window.now - times, 0) / _HOUR
    affinities = strengths * (1 / (strengths.sum() + 1) + settings.recent_affinity / (1 + hours))
    return (
        _strongest(users, weights[0], settings.max_accounts, trust),
        _strongest(users, weights[1], settings.max_accounts, trust),
        _strongest(*_sum_by_account(authors, affinities, scratch), settings.max_authors),
        _strongest(users, weights[2], settings.max_cosharers, trust),
    )


def _without(accounts: Accounts, shunned: Numbers) -> Accounts:
    is_kept = ~np.isin(accounts.users, shunned, assume_unique=True)
    return Accounts(accounts.users[is_kept], accounts.weights[is_kept])


def _normalised(users: Numbers, weights: Floats) -> Accounts:
    return Accounts(users, weights / weights.sum())


def _strongest(users: Numbers, weights: Floats, count: int, trust: Trusted | None = None) -> Accounts:
    """Keep the accounts with the most weight, after capping those without trust if `trust` is given."""
    if trust is not None:
        weights = _capped(users, weights, *trust)
    keys = weights.astype(np.float32)
    return Accounts(*_reaching(users, weights, keys, kth_largest(keys, count)))


@kernel
def _reaching(
    users: Numbers, weights: Floats, keys: NDArray[np.float32], least: float
) -> tuple[Numbers, Floats]:
    """Keep the users and weights whose key is positive and reaches `least`. The three arrays are parallel."""
    kept_users, kept_weights, count = np.empty_like(users), np.empty_like(weights), 0
    for i in range(len(users)):
        kept_users[count], kept_weights[count] = users[i], weights[i]
        count += (keys[i] >= least) & (keys[i] > 0)
    return kept_users[:count], kept_weights[:count]


@summing_kernel
def _capped(users: Numbers, weights: Floats, trust: Floats, least: float) -> Floats:
    """Cap the weights of untrusted accounts, which can copy a reader more closely than anyone honest.

    Together they weigh no more than the trusted ones, and each no more than the strongest of those. `users`,
    `weights` and the result are parallel, and `trust` goes by user.
    """
    capped, is_trusted = np.empty(len(users)), np.empty(len(users), np.bool_)
    for i in range(len(users)):
        is_trusted[i] = trust[np.uint32(users[i])] >= least
    strongest = trusted = untrusted = 0.0
    # Which accounts are trusted cannot be foreseen, so these loops choose values where they could branch.
    for i in range(len(users)):
        own = weights[i] if is_trusted[i] else 0.0
        strongest, trusted = own if own > strongest else strongest, trusted + own
    if trusted == 0:
        return weights
    for i in range(len(users)):
        capped[i] = weights[i] if weights[i] < strongest else strongest
        untrusted += 0.0 if is_trusted[i] else capped[i]
    for i in range(len(users) if untrusted > trusted else 0):
        capped[i] *= 1.0 if is_trusted[i] else trusted / untrusted
    return capped


def _latest(context: Context, activity: Activity, settings: FeedSettings) -> Latest:
    """Choose the acts to search. A post that everyone shares says little."""
    posts, times, strengths = activity
    # Clicks are so many that they would crowd the shares out of the search.
    sizes = np.where(strengths < _WEAK, settings.max_co_shares, context.network.share_index()[1].sizes(posts))
    latest = np.argsort(-times)
    latest = latest[sizes[latest] <= settings.max_co_shares // 2]
    count = int(sizes[latest[: settings.max_latest_shares]].cumsum().searchsorted(settings.max_co_shares))
    if count < len(latest):
        latest = latest[top_k(times[latest], count, limit=2 * count)]
    return Latest(posts[latest], times[latest])


@kernel
def _sum_by_account(accounts: Numbers, weights: Floats, sums: Floats) -> tuple[Numbers, Floats]:
    """Add up each account's weights, skipping NOBODY, and give the distinct accounts and totals.

    `accounts` and `weights` are parallel. `sums` is indexed by user, is zero and is left so.
    """
    distinct, totals, count = np.empty(len(accounts), np.int32), np.empty(len(accounts)), 0
    for i in range(len(accounts)):
        if accounts[i] != NOBODY and weights[i] > 0:
            distinct[count] = accounts[i]
            count += sums[accounts[i]] == 0
            sums[accounts[i]] += weights[i]
    for i in range(count):
        totals[i], sums[distinct[i]] = sums[distinct[i]], 0.0
    return distinct[:count], totals[:count]


@summing_kernel
def co_sharers(
    user: int, posts: Numbers, times: Floats, shared_spans: Longs, sharers: RowArrays, places: Floats
) -> tuple[Numbers, Floats]:
    """Find who else shared these posts, and (3, accounts) weights: as leaders, peers and co-sharers.

    `posts` and `times` are the user's shares, newest first. `places` goes by user, is zero and is left so.

    A leader shares shortly before the user, again and again. Among peers each post hands out up to 1,
    by nearness in time, and less the longer it lies before the user's last share. Among co-sharers it hands
    out 1 / √(its place among the user's shares), evenly.

    `shared_spans` is the (users, 3) spans of the rows user → posts. `sharers` has the rows post → (user,
    time).
    """
    spans, others, their_times = sharers
    room = 0
    for post in posts:
        room += spans[post, END] - spans[post, START]
    accounts, sums, nearness, count = np.empty(room, np.int32), np.zeros((room, 3)), np.empty(room), 0
    later = 0
    for k in range(len(posts)):
        later = k if times[k] < times[later] else later
        start, end = spans[posts[k], START], spans[posts[k], END]
        crowd = -0.9 if place_of(spans, others, posts[k], user) >= 0 else 0.1  # the user's own share adds 1
        sharing, when = others[start:end], their_times[start:end]
        for i in range(len(when)):
            nearness[i] = _MINUTES / (_MINUTES + abs(times[k] - when[i]))
            crowd += nearness[i]
        earlier = times[0] - times[k]
        peer = (_MINUTES / (_MINUTES + earlier) + 0.2 * _HALF_DAY / (_HALF_DAY + earlier)) / crowd
        even = 1 / np.sqrt(1 + later) / (end - start + 1)
        # Whether an account is new cannot be foreseen either.
        for i in range(len(when)):
            other, gap = np.uint32(sharing[i]), times[k] - when[i]
            if other != user:
                is_new, accounts[count] = places[other] == 0, other
                count += is_new
                places[other] = count if is_new else places[other]
                place = np.uint32(places[other] - 1)
                sums[place, 0] += _HOUR / (_HOUR + abs(gap)) * (gap >= 0)
                sums[place, 1] += peer * nearness[i]
                sums[place, 2] += even
    weights = np.empty((3, count))
    for i in range(count):
        places[accounts[i]] = 0.0
        # An account that shares everything meets everyone.
        activity = shared_spans[accounts[i], END] - shared_spans[accounts[i], START] + 2.0
        weights[0, i] = sums[i, 0] ** 2 / (activity * (len(posts) + 2))
        weights[1, i], weights[2, i] = sums[i, 1] / np.sqrt(activity), sums[i, 2] / np.sqrt(activity)
    return accounts[:count], weights
