"""Splits a text in any script into terms."""

import html
import unicodedata

import regex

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
    """The text without links and mentions, and with one form of each letter."""
    prose = _MENTION.sub(" , ", _LINK.sub(" , ", text))[:_READ_LENGTH]
    return unicodedata.normalize("NFKC", html.unescape(prose))


def terms_of(prose: str) -> set[str]:
    """In lower case. A hashtag counts as its word."""
    prose = prose.lower()
    if prose.isascii():
        return set(_WORD.findall(prose))
    terms = set(_WORD.findall(_UNSPACED_RUN.sub(" ", prose)))
    for run in _UNSPACED_RUN.findall(prose):
        letters = _LETTER.findall(run)
        terms.update(map(str.__add__, letters, letters[1:]))
    return terms
