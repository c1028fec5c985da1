"""What an engine keeps of texts: each post's terms, and the index from a term to the live posts."""

import sys
from collections.abc import Sequence

import numpy as np

from simgraph.network.arrays import NO_NUMBERS, Numbers, grown
from simgraph.network.rows import Rows
from simgraph.network.terms import compact_hashtags, compact_terms, merged_terms, unpacked

# Terms share the index's rows by their last bits.
ROW_MASK = 2**17 - 1


class Texts:
    """The compact terms of each post that has a text or was given hashtags, in about 200 bytes a post."""

    def __init__(self) -> None:
        self.terms: dict[int, bytes] = {}
        self._parts: dict[int, tuple[bytes, bytes]] = {}  # for a post that was given hashtags

    def read(self, post: int, text: str | None, hashtags: Sequence[str] | None) -> None:
        """Set a post's terms from its text and its given hashtags. One that is None stays as it was."""
        self.set(
            post,
            compact_terms(text) if text else None,
            None if hashtags is None else compact_hashtags(hashtags),
        )

    def set(self, post: int, of_text: bytes | None, of_hashtags: bytes | None = None) -> None:
        """Replace the terms of a post's text, or of its given hashtags. A part that is None stays."""
        old_text, old_hashtags = self._parts.pop(post, (self.terms.get(post, b""), b""))
        terms = old_text if of_text is None else of_text
        if hashtags := old_hashtags if of_hashtags is None else of_hashtags:
            self._parts[post], terms = (terms, hashtags), merged_terms(terms, hashtags)
        if terms:
            self.terms[post] = terms
        else:
            self.terms.pop(post, None)

    def forget(self, posts: Numbers) -> None:
        for post in posts.tolist():
            self.terms.pop(post, None)
            self._parts.pop(post, None)


class TermIndex:
    """The live posts that have each term, at 12 bytes a pair.

    `rows` is (term & ROW_MASK) → (post, term), so a row's length is nearly its term's frequency. Of a post's
    terms that meet in one row, which befalls one post in 400, it holds the first.
    """

    def __init__(self, texts: Texts, live: Numbers, capacity: int) -> None:
        self._texts = texts
        self._indexed = {post: texts.terms[post] for post in live.tolist() if post in texts.terms}
        self.lengths: Numbers = np.zeros(capacity, np.int32)  # by post, in terms
        posts = np.fromiter(self._indexed, np.int32)
        self.lengths[posts] = [len(terms) // 4 for terms in self._indexed.values()]
        terms = unpacked(b"".join(self._indexed.values()))
        self.rows = Rows()
        if len(terms):
            self.rows = Rows.of(ROW_MASK + 1, terms & ROW_MASK, np.repeat(posts, self.lengths[posts]), terms)

    def __len__(self) -> int:
        return len(self._indexed)

    def reserve(self, posts: int) -> None:
        self.lengths = grown(self.lengths, posts)

    def add(self, post: int) -> None:
        """Index a post that has become live, or whose terms have changed."""
        self.remove(post)
        if compact := self._texts.terms.get(post):
            self._indexed[post], terms = compact, unpacked(compact)
            rows, first = np.unique(terms & ROW_MASK, return_index=True)
            self.rows.reserve(ROW_MASK + 1)
            self.rows.add_to_column(rows.astype(np.int32), post, terms[first].astype(np.float64))
            self.lengths[post] = len(terms)

    def remove(self, post: int) -> None:
        if compact := self._indexed.pop(post, None):
            self.lengths[post] = 0
            self.rows.remove_column((unpacked(compact) & ROW_MASK).astype(np.int32), post)

    def posts_with(self, term: bytes) -> Numbers:
        """List exactly the live posts that have one compact term."""
        checksum = int.from_bytes(term, sys.byteorder)
        if not (self._indexed and self.rows.size(row := checksum & ROW_MASK)):
            return NO_NUMBERS
        posts, has_term = self.rows.keys(row), self.rows.values(row) == checksum
        has_term[~has_term] = [term in self._indexed[post] for post in posts[~has_term].tolist()]
        found: Numbers = posts[has_term]
        return found
