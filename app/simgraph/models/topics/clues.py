"""What in a text can tie it to another: links, names and wording."""

import zlib
from array import array
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import regex

from simgraph.models.topics.terms import links_in, terms_of

_MOST_LINKS, _MOST_NAMES = 4, 12
# More than this are a bundle that is pasted under every post, and say nothing of this one.
_MOST_HASHTAGS = 4

_HASHTAG = regex.compile(r"[#\uFF03](\w\w+)")
# Capitals mark a name inside a sentence, and two in a row do at its start. Katakana does so in Japanese.
_ENTITY = regex.compile(
    r"\b(?:\p{Lu}\w+(?: \p{Lu}\w+){1,3}|(?<=[\w,] )\p{Lu}\w\w+)"
    r"|(?<!\p{Katakana})\p{Katakana}[\p{Katakana}ー]{2,}"
)
_ADDRESS = regex.compile(r"https?://(?:(?:www|m|mobile)\.)?([^/?#]*)([^?#]*)\??([^#]*)")
_TRACKING = regex.compile(r"utm_|(?:fbclid|gclid|igshid|ref|ref_src|smid|si|s=\d\d?$)\b")


class Clues(NamedTuple):
    """Checksums, in ascending order."""

    links: "array[int]"
    names: "array[int]"
    terms: "array[int]"

    def keys(self) -> set[int]:
        """Texts that may tell the same story have one of these in common.

        The smallest checksums of a set are a min-hash: a nearly equal set nearly always keeps one pair.
        """
        return {*self.links, *self.names, *(a << 32 | b for a, b in pairwise(self.terms[:6]))}


def clues_in(text: str, prose: str, terms: Iterable[str]) -> Clues:
    pages = filter(None, map(_page, links_in(text)[:_MOST_LINKS]))
    hashtags = _HASHTAG.findall(prose)
    if len(hashtags) > _MOST_HASHTAGS:
        hashtags, terms = [], terms_of(_HASHTAG.sub(" ", prose))
    # "#SupremeCourt" and "Supreme Court" are one name.
    names = dict.fromkeys(name.lower().replace(" ", "") for name in hashtags + _ENTITY.findall(prose))
    return Clues(_checksums(pages), _checksums(list(names)[:_MOST_NAMES]), _checksums(terms))


def _page(link: str) -> str | None:
    """One form of the address; None for a site's front page, which is no story."""
    if not (parts := _ADDRESS.match(link)):
        return None
    host, path, query = parts.groups()
    kept = "&".join(part for part in query.split("&") if not _TRACKING.match(part))
    return f"{host.lower()}{path.rstrip('/')}?{kept}" if path.strip("/") or kept else None


def _checksums(words: Iterable[str]) -> "array[int]":
    return array("I", sorted({zlib.crc32(word.encode()) for word in words}))
