"""Limits on ids and texts, and what is read from a text."""

import hashlib
from typing import Literal

import regex

# At four bytes a character this stays well inside the 8 kB that a Neo4j index entry holds.
MAX_ID_LENGTH = 512
MAX_TEXT_LENGTH = 30_000
# Of a post's given hashtags, and of a user's interests.
MAX_LABELS, MAX_LABEL_LENGTH = 50, 100
# Between a list's items in the files of Neo4j's importer. Its own semicolon may be part of an interest.
LIST_SEPARATOR = "\x1f"

# `regex` counts combining marks as word characters, which Hindi and Thai tags need; `re` does not.
_HASHTAG = regex.compile(r"(?<![\w&/])[#\uFF03](?!\d+\b)(\w+)")

NO_LANGUAGE = "und"  # a reader who accepts this code gets the posts that name no language
# The codes that ISO 639 has withdrawn, which Twitter and Android still send, and two that platforms mix.
_SAME_LANGUAGE = {"iw": "he", "in": "id", "ji": "yi", "jw": "jv", "mo": "ro", "fil": "tl", "nb": "no"}


def hashtags_in(text: str) -> list[str]:
    """List the distinct hashtags in order of appearance, in lower case and without the sign."""
    return list(dict.fromkeys(tag.lower() for tag in _HASHTAG.findall(text)))


def plain_hashtag(tag: str) -> str:
    """Give `rust` for ` #Rust`, as `hashtags_in` lists it."""
    return tag.strip().lstrip("#\uff03").lower()


def tombstone_of(kind: Literal["user", "post"], id_: str) -> str:
    """Hash an erased id, so that it can be recognised but not read."""
    return hashlib.sha256(f"{kind}:{id_}".encode()).hexdigest()[:32]


def fingerprint_of(post: str) -> int:
    """Hash a post's id to 64 bits."""
    return int.from_bytes(hashlib.blake2b(post.encode(), digest_size=8).digest())


def primary_language(tag: str) -> str:
    """Give `pt` for `pt-BR`, and `he` for `iw`: readers ask for a language, not a region or a spelling."""
    code = tag.strip().replace("_", "-").partition("-")[0].lower()
    return _SAME_LANGUAGE.get(code, code)
