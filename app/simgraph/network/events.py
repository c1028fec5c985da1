"""One thing that happened in a network, already validated."""

from typing import NamedTuple

from simgraph.network.links import LINKS

LINK_MADE_BY = {link.event: link for link in LINKS}
LINK_UNDONE_BY = {link.undo_event: link for link in LINKS if link.undo_event}


class Event(NamedTuple):
    """`type` says which fields count; `time` is in Unix seconds."""

    type: str
    time: int
    user: str | None = None
    post: str | None = None
    target: str | None = None
    author: str | None = None
    lang: str | None = None
    group: str | None = None
    # False where `time` only says when the event arrived, which is no post's publication time.
    dated: bool = True
    reply_to: str | None = None
    text: str | None = None
    handle: str | None = None


def primary_language(tag: str) -> str:
    """`pt` for `pt-BR`: readers ask for a language, not a region."""
    return tag.replace("_", "-").partition("-")[0].lower()
