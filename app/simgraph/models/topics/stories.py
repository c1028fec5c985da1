"""Finds the posts that tell the same story, one post at a time and from earlier posts alone."""

import math
import secrets
from collections import Counter, OrderedDict
from typing import NamedTuple

from simgraph.models.topics.clues import Clues

# Posts further apart than this are not compared.
SPAN = 48 * 3600
MOST_POSTS = 30_000

_POSTS_A_KEY, _MOST_CANDIDATES = 3, 12
# A shorter text, such as "thank you so much", repeats without telling a story.
_LEAST_TERMS = 5
# The least likeness of wording: alone, with two names in common, and with an author's own link again.
_NEARLY_EQUAL, _WITH_NAMES, _WITH_OWN_LINK = 0.7, 0.3, 0.15


class _Post(NamedTuple):
    at: float
    author: int  # a hash
    clues: Clues
    story: int
    is_first: bool


class Stories:
    """Remembers the latest MOST_POSTS. A post costs the same however many of them resemble it.

    A story is a random number, which says nothing of any text or post.
    """

    def __init__(self) -> None:
        self._posts: OrderedDict[str, _Post] = OrderedDict()
        self._latest: dict[int, tuple[str, ...]] = {}  # by key
        self._uses: Counter[int] = Counter()  # by term
        self._sizes: Counter[int] = Counter()  # by story

    def place(self, post: str, at: float, author: str | None, clues: Clues) -> int:
        """The story of a new or edited post."""
        self.forget(post)
        story = self._closest(at, hash(author or post), clues) or secrets.randbits(62) + 1
        self.remember(post, at, author, clues, story)
        return story

    def remember(self, post: str, at: float, author: str | None, clues: Clues, story: int) -> None:
        self.forget(post)
        if len(self._posts) >= MOST_POSTS:
            self.forget(next(iter(self._posts)))
        self._posts[post] = _Post(at, hash(author or post), clues, story, story not in self._sizes)
        self._sizes[story] += 1
        self._uses.update(clues.terms)
        for key in clues.keys():  # noqa: SIM118
            self._latest[key] = (post, *self._latest.get(key, ())[: _POSTS_A_KEY - 1])

    def forget(self, post: str) -> None:
        if (known := self._posts.pop(post, None)) is None:
            return
        _count_down(self._sizes, known.story)
        for term in known.clues.terms:
            _count_down(self._uses, term)
        for key in known.clues.keys():  # noqa: SIM118
            if others := tuple(other for other in self._latest.pop(key, ()) if other != post):
                self._latest[key] = others

    def _closest(self, at: float, author: int, clues: Clues) -> int | None:
        links, names, terms = map(set, clues)
        best, story = 0.0, None
        for other in self._candidates(at, clues):
            has_link = not links.isdisjoint(other.clues.links)
            if has_link and other.author != author:
                return other.story
            if has_link:  # perhaps only a signature
                needed = _WITH_OWN_LINK
            elif min(len(terms), len(other.clues.terms)) < _LEAST_TERMS:
                continue
            # Only a story's first post draws others by its names, or a story would drift from post to post.
            elif other.is_first and len(names.intersection(other.clues.names)) >= 2:
                needed = _WITH_NAMES
            else:
                needed = _NEARLY_EQUAL
            if (likeness := self._likeness(terms, other.clues, needed)) > best:
                best, story = likeness, other.story
        return story

    def _candidates(self, at: float, clues: Clues) -> list[_Post]:
        """Those with a link in common, then those with the most keys."""
        keys = sorted([*clues.keys(), *clues.links * _MOST_CANDIDATES])
        votes = Counter(post for key in keys for post in self._latest.get(key, ()))
        posts = (self._posts[post] for post, _ in votes.most_common(_MOST_CANDIDATES))
        return [post for post in posts if abs(post.at - at) <= SPAN]

    def _likeness(self, terms: set[int], other: Clues, needed: float) -> float:
        """Jaccard's index with rare terms counting more, or 0 if it is less than needed."""
        common, either = terms.intersection(other.terms), terms.union(other.terms)
        if not either:
            return 1.0
        if 2 * len(common) < needed * len(either):  # spares most of the weighing
            return 0.0
        likeness = self._weight(common) / self._weight(either)
        return likeness if likeness >= needed else 0.0

    def _weight(self, terms: set[int]) -> float:
        # The offsets keep a burst of copies, or a young network, from making a story's own words common.
        posts, uses = len(self._posts) + 1_000, self._uses
        return sum(math.log(posts / (uses.get(term, 0) + posts / 200) + 1) for term in terms)


def _count_down(counts: Counter[int], key: int) -> None:
    if (left := counts.pop(key) - 1) > 0:
        counts[key] = left
