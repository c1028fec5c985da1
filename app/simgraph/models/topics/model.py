"""The terms of a text in any script, and the model that gives it a topic."""

import base64
import html
import unicodedata
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
import regex
from numpy.typing import NDArray

from simgraph.network.arrays import Numbers
from simgraph.network.network import NONE

# A long text is known by its beginning, so that no post costs much more than another.
_READ_LENGTH = 1_000

_LINK = regex.compile(r"https?://[^\s<>\"]+")
_MENTION = regex.compile(r"@\w[\w.@-]*")
# Scripts that put no spaces between words are read as overlapping pairs of letters.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(rf"[[{_UNSPACED}]&&\w]+", regex.V1)
_LETTER = regex.compile(r"\X")
_WORD = regex.compile(r"\w\w+")


def links_in(text: str) -> list[str]:
    return [html.unescape(link).rstrip(".,;:!?)]'…") for link in _LINK.findall(text)]


def prose_of(text: str) -> str:
    """Give the text without links and mentions, and with one form of each letter."""
    prose = _MENTION.sub(" , ", _LINK.sub(" , ", text))[:_READ_LENGTH]
    return unicodedata.normalize("NFKC", html.unescape(prose))


def terms_of(prose: str) -> set[str]:
    """Give the distinct terms in lower case. A hashtag counts as its word."""
    prose = prose.lower()
    if prose.isascii():
        return set(_WORD.findall(prose))
    terms = set(_WORD.findall(_UNSPACED_RUN.sub(" ", prose)))
    for run in _UNSPACED_RUN.findall(prose):
        letters = _LETTER.findall(run)
        terms.update(map(str.__add__, letters, letters[1:]))
    return terms


_TERMS_A_NAME = 3


@dataclass(frozen=True)
class TopicModel:
    """The weight of each term in each topic. Terms are checksums, so it holds no word of any text."""

    checksums: NDArray[np.uint32]  # sorted
    weights: NDArray[np.float32]  # (terms, topics)

    def topic_of(self, terms: Collection[str]) -> int:
        """Give the topic that fits the terms best, or NONE if it knows none of them."""
        if not len(self.checksums):
            return NONE
        sought = checksums_of(terms)
        rows = self.checksums.searchsorted(sought).clip(max=len(self.checksums) - 1)
        fits = self.weights[rows[self.checksums[rows] == sought]].sum(axis=0)
        return int(fits.argmax()) if fits.any() else NONE

    def topics_of(self, texts: Iterable[Collection[str]]) -> Numbers:
        return np.fromiter(map(self.topic_of, texts), np.int32)

    def to_text(self) -> str:
        arrays = {"checksums": self.checksums.astype("<u4"), "weights": self.weights.astype("<f4")}
        packed = {name: base64.b64encode(zlib.compress(a.tobytes())).decode() for name, a in arrays.items()}
        return orjson.dumps({"topics": self.weights.shape[1], **packed}).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        stored = orjson.loads(text)
        checksums, weights = (zlib.decompress(base64.b64decode(stored[n])) for n in ("checksums", "weights"))
        known = np.frombuffer(checksums, "<u4")
        return cls(known, np.frombuffer(weights, "<f4").reshape(len(known), stored["topics"]))


def checksums_of(terms: Collection[str]) -> NDArray[np.uint32]:
    return np.fromiter((zlib.crc32(term.encode()) for term in terms), np.uint32, len(terms))


def name_from(key_terms: list[str]) -> str:
    return ", ".join(key_terms[:_TERMS_A_NAME])
