"""A list in one cell, as people, JSON, Python, R and PostgreSQL write it."""

import json
import re
from contextlib import suppress
from typing import Any

from simgraph.files.formats.chunks import mended
from simgraph.network.text import MAX_LABEL_LENGTH, MAX_LABELS, plain_hashtag

_WRAPPED = re.compile(r"\[(.*)\]|\{(.*)\}|(?:c|list)\((.*)\)|character\(0\)", re.DOTALL)
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^,\s][^,]*)""")
_NULLS = ("null", "NULL", "None", "NA")  # unless they are quoted
# Where Twitter's and Mastodon's records have the hashtag.
_NAME_KEYS = ("text", "tag", "name")
_NAME = re.compile(rf"""\b(?:{"|".join(_NAME_KEYS)})['"]?\s*[:=]\s*['"]([^'"]*)""")
_IS_RECORD = re.compile(r"""\s*(\{|list\(|['"]?\w+['"]?\s*(=|:\s*['"\[]))""")


def interests_in(cell: str) -> list[str]:
    """Read a user's interests, each of which may be several words. Raise ValueError for a fault."""
    return _within_limits(_items_in(cell, r"[,;|\n]"))


def given_hashtags_in(cell: str) -> list[str]:
    """Read a post's distinct hashtags, in lower case and without the sign. Raise ValueError for a fault."""
    tags = map(plain_hashtag, _items_in(cell, r"[,;|\s#\uff03]"))
    return _within_limits(list(dict.fromkeys(filter(None, tags))))


def _items_in(cell: str, separator: str) -> list[str]:
    if not (wrapped := _WRAPPED.fullmatch(cell)):
        if cell.startswith(("[", "{", "c(", "list(")):
            raise ValueError("is a list that is not closed")
        return [item.strip() for item in re.split(separator, cell) if item.strip()]
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(mended(cell)), list):
            names = [_name_of(item) for item in items]
            if all(isinstance(name, str) for name in names):
                return [name for name in names if name]
    inside = "".join(wrapped.groups(""))
    if not _IS_RECORD.match(inside):
        found = ("".join(forms).strip() for forms in _ITEM.findall(inside) if forms[-1] not in _NULLS)
        return [item for item in found if item]
    if names := _NAME.findall(inside):
        return names
    raise ValueError(f"holds records without any of {', '.join(_NAME_KEYS)}")


def _name_of(item: Any) -> Any:
    return next(filter(None, map(item.get, _NAME_KEYS)), None) if isinstance(item, dict) else item


def _within_limits(items: list[str]) -> list[str]:
    if len(items) > MAX_LABELS or any(len(item) > MAX_LABEL_LENGTH for item in items):
        raise ValueError(f"has over {MAX_LABELS} items, or one of over {MAX_LABEL_LENGTH} characters")
    return items
