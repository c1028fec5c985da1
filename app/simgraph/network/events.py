"""One thing that happened in a network, already validated."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from simgraph.network.links import LINKS

LINK_MADE_BY = {link.event: link for link in LINKS}
LINK_UNDONE_BY = {link.undo_event: link for link in LINKS if link.undo_event}
# The codes that ISO 639 has withdrawn, which Twitter and Android still send, and two that platforms mix.
_SAME_LANGUAGE = {"iw": "he", "in": "id", "ji": "yi", "jw": "jv", "mo": "ro", "fil": "tl", "nb": "no"}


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
    # True for a share from a site, which may have overtaken the `post` event that says who may see the post.
    awaits_post: bool = False
    reply_to: str | None = None
    text: str | None = None
    handle: str | None = None


# What a network has ever had. These decide whether a post that is known only from a share may be shown.
Trait = Literal["restricted_post", "restricted_account", "known_author"]


def traits_of(event: Event) -> Iterator[Trait]:
    if event.group or event.type == "hide":
        yield "restricted_post"
    if event.type in ("block", "opt_out"):
        yield "restricted_account"
    if event.author or (event.type == "post" and event.user):
        yield "known_author"


def with_implied(event: Event) -> tuple[Event, ...]:
    """The event and what follows from it: who unfollows an account does not want it suggested."""
    return (event, event._replace(type="dismiss")) if event.type == "unfollow" and event.target else (event,)


def primary_language(tag: str) -> str:
    """`pt` for `pt-BR`, and `he` for `iw`: readers ask for a language, not a region or a spelling."""
    code = tag.strip().replace("_", "-").partition("-")[0].lower()
    return _SAME_LANGUAGE.get(code, code)
