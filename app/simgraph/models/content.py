"""How like a set of texts each live post is, by TF-IDF over the terms that the engine keeps.

A profile is made for each request from what stands, so undoing a like takes its words out too.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.activity import Activity
from simgraph.models.settings import ContentSettings
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Flags, Floats, Longs, Numbers, grown, top_k
from simgraph.network.network import NOBODY, Network
from simgraph.network.rows import END, START, RowArrays
from simgraph.network.terms import Checksums, compact_terms, mention_term, unpacked
from simgraph.network.texts import ROW_MASK
from simgraph.network.window import Window
from simgraph.units import DAY

# A profile draws on the posts of so many seconds, so a server loads no older text.
PROFILE_SECONDS = 30 * DAY

_USUAL_LENGTH = 25  # in terms. A longer post meets more profiles by chance, and a shorter earns no bonus.
_RAREST = 0.005  # no term counts as rarer than this, or a typo would outweigh a subject
# A subject is in three of a profile's posts, by two authors, so many times as often as in all posts, and too
# often for chance.
_SUBJECT_LIFT, _SUBJECT_SURPRISE = 3, 5


class Profile(NamedTuple):
    """Terms, strongest first, with weights whose squares add up to 1."""

    terms: Checksums
    weights: Floats
    is_stated: Flags  # the term is one of the user's interests
    focus: float  # from 0 to 1: how much of what it was made of is on one subject


NO_PROFILE = Profile(np.empty(0, np.uint32), NO_FLOATS, np.empty(0, np.bool_), 0)


class Content:
    """The maker of profiles, and the finder of the live posts that are like them."""

    def __init__(self, network: Network, window: Window) -> None:
        self._network, self._window = network, window
        self._by_post: Floats = np.zeros(0)  # scratch space, left at zero

    def profile_posts(
        self, user: int, activity: Activity, settings: ContentSettings
    ) -> tuple[Numbers, Floats]:
        """Choose the posts that a user's profile is made of, and give each its weight."""
        at, since = self._network.at, max(self._window.now - PROFILE_SECONDS, self._network.past.horizon)
        (engaged,) = (at.take(activity.posts) > since).nonzero()
        if len(engaged) > (most := settings.latest_engaged):
            engaged = engaged[top_k(activity.times.take(engaged), most, 4 * most)]
        if len(written := self._window.written.keys(user)) > (most := settings.latest_written):
            written = written[top_k(at.take(written), most, 4 * most)]
        weights = np.concatenate((activity.weights.take(engaged), np.full(len(written), settings.written)))
        return np.concatenate((activity.posts.take(engaged), written)), weights

    def profile_of(self, user: int, activity: Activity, settings: ContentSettings) -> Profile:
        if user == NOBODY or not len(self._window.terms):
            return NO_PROFILE
        interests = self._network.interests.get(user, ())
        return self.profile(*self.profile_posts(user, activity, settings), interests, settings)

    def profile(
        self, posts: Numbers, weights: Floats, interests: Iterable[str], settings: ContentSettings
    ) -> Profile:
        """Make the profile of some weighted posts and stated interests."""
        known, index = self._network.texts.terms, self._window.terms
        texts = [*map(known.get, posts.tolist(), repeat(b"")), *map(interest_terms, interests)]
        if not (len(index) and len(terms := unpacked(b"".join(texts)))):
            return NO_PROFILE
        counts = np.fromiter(map(len, texts), np.int64, len(texts)) >> 2
        of_texts = terms, counts, weights, self._network.author.take(posts), float(settings.interest)
        return Profile(*_profile(*of_texts, index.rows.arrays[0], len(index), settings.terms))

    def overlaps(self, profile: Profile, settings: ContentSettings) -> tuple[Numbers, Floats]:
        """Give the live posts that have any of a profile's terms, and the sum of those terms' weights.

        A post's likeness, from 0 to 1, is the tanh of that. Most callers need it for only a few.
        """
        if not len(profile.terms):
            return NO_NUMBERS, NO_FLOATS
        index = self._window.terms
        self._by_post = grown(self._by_post, len(index.lengths))
        return _overlaps(*profile[:3], index.rows.arrays, index.lengths, settings.max_postings, self._by_post)

    def mentioning(self, user: int) -> Numbers:
        """List the live posts that name a user's handle or, for a user without one, the id."""
        if user == NOBODY:
            return NO_NUMBERS
        return self._window.terms.posts_with(
            mention_term(self._network.handles.get(user) or self._network.users[user])
        )


interest_terms = lru_cache(maxsize=10_000)(compact_terms)


def interest_in(network: Network, user: int, post: int) -> str | None:
    """Give the first of a user's stated interests that a post has all the words of, if any."""
    if not (interests := network.interests.get(user)):
        return None
    terms = set(unpacked(network.texts.terms.get(post, b"")).tolist())
    words = ((interest, unpacked(interest_terms(interest.lstrip("#"))).tolist()) for interest in interests)
    return next((interest for interest, own in words if own and terms.issuperset(own)), None)


@kernel
def _profile(
    terms: Checksums,
    counts: Longs,
    weights: Floats,
    authors: Numbers,
    interest: float,
    spans: Longs,
    live: int,
    most: int,
) -> tuple[Checksums, Floats, Flags, float]:
    """Weigh each term that a live post has, keep the `most` strongest, and give the focus.

    `terms` has those of one text after another, and `counts` says how many each has. The first are posts
    with `weights` and `authors`, and the rest are interests. `spans` is that of the index of `live` posts.

    A term that k of n posts have, and a share p of the live ones, weighs k · log(k / np). Of its first post
    only three tenths count: what recurs is the subject. The more focus, the further the strongest terms lead.
    """
    # An open-addressing table of this request's own stays in the processor's cache.
    mask = (1 << int(np.log2(len(terms)) + 2)) - 1
    slots, distinct = np.full(mask + 1, -1, np.int32), np.empty(len(terms), np.uint32)
    sums, texts, count, i = np.zeros((len(terms), 2)), np.zeros(len(terms), np.int32), 0, 0
    first_author, has_several = np.empty(len(terms), np.int32), np.zeros(len(terms), np.bool_)
    for text, length in enumerate(counts):
        for term in terms[i : i + length]:
            slot = term & mask
            while slots[slot] >= 0 and distinct[slots[slot]] != term:
                slot = (slot + 1) & mask
            if slots[slot] < 0:
                slots[slot], distinct[count] = count, term
                count += 1
            if text < len(weights):
                place = slots[slot]
                if not texts[place]:
                    first_author[place] = authors[text]
                has_several[place] |= authors[text] != first_author[place] or authors[text] == NOBODY
                sums[place, 0] += weights[text]
                texts[place] += 1
            else:
                sums[slots[slot], 1] += interest / np.sqrt(length)
        i += length
    strengths, total, focus = np.zeros(count), weights[counts[: len(weights)] > 0].sum(), 0.0
    for i in range(count):
        frequency = spans[distinct[i] & ROW_MASK, END] - spans[distinct[i] & ROW_MASK, START]
        if frequency:
            having, stated = sums[i]
            # The offset keeps the words of a young network from all being common.
            lift = having / (total * max(frequency / (live + 100), _RAREST)) if having else 0.0
            surprise = (texts[i] - 0.7) * np.log(lift) if lift > 1 else 0.0
            strength = np.float32(surprise * having / max(texts[i], 1) - stated * np.log(_RAREST))
            is_subject = (
                texts[i] >= 3 and has_several[i] and lift >= _SUBJECT_LIFT and surprise >= _SUBJECT_SURPRISE
            )
            on_subject = stated + (having if is_subject else 0.0)
            focus = max(focus, on_subject / (total + stated + 1))
            # The term fills the digits that rounding has freed, so that ties fall alike in every process.
            strengths[i] = strength * (1 + distinct[i] * 2.0**-57)
    least = np.partition(strengths, count - most)[count - most] if count > most else 0.0
    kept = np.flatnonzero((strengths >= least) & (strengths > 0))
    kept = kept[np.argsort(-strengths[kept])]
    focus = np.float64(np.float32(focus))
    sharpened = strengths[kept] ** (1 + focus)
    return distinct[kept], sharpened / np.sqrt(np.sum(sharpened**2)), sums[kept, 1] > 0, focus


@kernel
def _overlaps(
    terms: Checksums,
    weights: Floats,
    is_stated: Flags,
    index: RowArrays,
    lengths: Numbers,
    budget: int,
    sums: Floats,
) -> tuple[Numbers, Floats]:
    """Add up the weights of each live post's terms: the strongest, the stated, and those within `budget`.

    `index` is `TermIndex.rows`. `lengths` goes by post, as does `sums`, which is zero and is left so.
    """
    (spans, posts, their_terms), is_read, room = index, is_stated.copy(), 0
    for k, term in enumerate(terms):
        size = spans[term & ROW_MASK, END] - spans[term & ROW_MASK, START]
        is_read[k] |= k == 0 or room + size <= budget
        room += size * is_read[k]
    found, count = np.empty(room, np.int32), 0
    for term, weight in zip(terms[is_read], weights[is_read]):  # noqa: B905
        for i in range(spans[term & ROW_MASK, START], spans[term & ROW_MASK, END]):
            if their_terms[i] == term:
                found[count] = posts[i]
                count += sums[posts[i]] == 0
                sums[posts[i]] += weight
    overlaps = np.empty(count)
    for i, post in enumerate(found[:count]):
        overlaps[i], sums[post] = sums[post], 0.0
        if lengths[post] > _USUAL_LENGTH:
            overlaps[i] *= np.sqrt(_USUAL_LENGTH / lengths[post])
    return found[:count], overlaps
