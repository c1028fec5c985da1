"""The one table of event types. Memory, Neo4j, the importers and the API's schema all read it.

A plain event type makes or undoes a link, or sets or clears a flag, and takes one row of LINKS or FLAGS.
"""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from simgraph.units import DAY

Subject = Literal["user", "post"]
Visibility = Literal["public", "followers"]

# Whose feeds an event can change other than through scores: those that hold its post, those that hold a
# post by its user, or those of the users that it names.
Restricts = Literal["post", "account", "reader"]

# What a network has ever had. These decide whether a post that is known only from a share may be shown.
Trait = Literal["restricted_post", "restricted_account", "known_author"]


@dataclass(frozen=True, eq=False)  # hashed by identity: requests look links up many times
class Link:
    """A kind of relationship from a user, with a time."""

    event: str
    undo_event: str | None
    to: Subject
    table: str
    relationship: str
    _: KW_ONLY
    renews: bool = False  # a repeat gives it the later time, not the earlier
    is_share: bool = False  # it counts towards similarity and propagation
    is_engagement: bool = False  # it is no share, but counts in the feed by the weight of its event's name
    is_private: bool = True  # no reason may reveal it to another reader
    restricts: bool = False  # it changes which posts its two ends may be shown
    trait: Trait | None = None
    undoing_implies: str | None = None  # another event about the same two
    is_internal: bool = False  # no site sends it

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickle as the other process's own object."""
        return _link_at, (LINKS.index(self),)


@dataclass(frozen=True, eq=False)
class Flag:
    """A mark on a user or a post that keeps it out of every feed. `name` is its property and its column."""

    event: str
    undo_event: str
    on: Subject
    name: str
    meaning: str  # as an explanation says it

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickle as the other process's own object."""
        return _flag_at, (FLAGS.index(self),)


# fmt: off
LINKS = (
    FOLLOWS := Link("follow", "unfollow", "user", "follows", "FOLLOWS",
                    is_private=False, undoing_implies="dismiss"),
    RETWEETS := Link("retweet", "unretweet", "post", "retweets", "RETWEETED",
                     is_share=True, is_private=False),
    LIKES := Link("like", "unlike", "post", "likes", "LIKED", is_share=True),
    BLOCKS := Link("block", "unblock", "user", "blocks", "BLOCKS",
                   restricts=True, trait="restricted_account"),
    MUTES := Link("mute", "unmute", "user", "mutes", "MUTES", restricts=True),
    DISMISSALS := Link("dismiss", "undismiss", "user", "dismissals", "DISMISSED"),
    SEEN := Link("seen", None, "post", "seen", "SAW", restricts=True),
    SHOW_LESS := Link("show_less", "undo_show_less", "post", "show_less", "WANTS_LESS",
                      renews=True, restricts=True),
    CLICKS := Link("click", None, "post", "clicks", "CLICKED", is_engagement=True),
    BOOKMARKS := Link("bookmark", "unbookmark", "post", "bookmarks", "BOOKMARKED", is_engagement=True),
    SHOW_MORE := Link("show_more", None, "post", "show_more", "WANTS_MORE", is_engagement=True),
    # What is left of a `show_less` when its post is removed. It points to the author.
    SNOOZES := Link("snooze", None, "user", "snoozes", "SNOOZES", renews=True, is_internal=True),
)
FLAGS = (
    HIDDEN := Flag("hide", "unhide", "post", "hidden", "A moderator has hidden the post."),
    OPTED_OUT := Flag("opt_out", "opt_in", "user", "opted_out",
                      "The post's author has opted out of being recommended."),
    # Unlike an opt-out, it also takes the account's acts out of every model.
    SUSPENDED := Flag("suspend", "unsuspend", "user", "suspended",
                      "A moderator has suspended the post's author."),
)
# fmt: on

KEYED = RETWEETS, LIKES, FOLLOWS, BLOCKS  # the links that records may stand behind
SHARES = tuple(link for link in LINKS if link.is_share)
ENGAGEMENTS = tuple(link for link in LINKS if link.is_engagement)
(PUBLIC_SHARES,) = (link for link in SHARES if not link.is_private)
FLAGS_ON = {subject: tuple(flag for flag in FLAGS if flag.on == subject) for subject in ("user", "post")}
SHOW_LESS_SECONDS = 30 * DAY


@dataclass(frozen=True, eq=False)
class EventType:
    """One row of the table of event types: its fields, its action and what it affects."""

    name: str
    action: Literal["publish", "describe", "erase", "link", "unlink", "flag", "unflag"]
    fields: tuple[str, ...]
    optional: tuple[str, ...] = ()
    _: KW_ONLY
    link: Link | None = None
    flag: Flag | None = None
    is_share: bool = False
    restricts: Restricts | None = None
    trait: Trait | None = None
    implies: str | None = None
    is_internal: bool = False

    @property
    def dates_a_post(self) -> bool:
        """Whether its time can be a post's, and moves an archive's clock."""
        return self.is_share or self.action == "publish"


def _types() -> Iterator[EventType]:
    of_post = (
        "text",
        "lang",
        "hashtags",
        "reply_to",
        "quote_of",
        "sensitive",
        "visibility",
        "group",
        "ungroup",
        "request",
    )
    yield EventType("post", "publish", ("user", "post"), of_post, restricts="post")
    yield EventType(
        "user", "describe", ("user",), ("handle", "joined", "trusted", "discoverable", "interests")
    )
    yield EventType("delete_user", "erase", ("user",))
    yield EventType("delete_post", "erase", ("post",))
    for link in LINKS:
        ends = "user", "target" if link.to == "user" else "post"
        origin = ("request",) if link.to == "post" else ()
        restricts: Restricts | None = "reader" if link.restricts else None
        yield EventType(
            *(link.event, "link", ends, ("author", *origin) if link.is_share else origin),
            link=link,
            is_share=link.is_share,
            restricts=restricts,
            trait=link.trait,
            is_internal=link.is_internal,
        )
        if link.undo_event:
            yield EventType(
                *(link.undo_event, "unlink", ends, origin),
                link=link,
                restricts=restricts,
                implies=link.undoing_implies,
            )
    for flag in FLAGS:
        restricts = "post" if flag.on == "post" else "account"
        trait: Trait = "restricted_post" if flag.on == "post" else "restricted_account"
        yield EventType(flag.event, "flag", (flag.on,), flag=flag, restricts=restricts, trait=trait)
        yield EventType(flag.undo_event, "unflag", (flag.on,), flag=flag, restricts=restricts)


EVENT_TYPES = {kind.name: kind for kind in _types()}


class Event(NamedTuple):
    """One thing that happened, already validated. Its type says which fields count."""

    type: str
    time: int  # in Unix seconds
    user: str | None = None
    post: str | None = None
    target: str | None = None
    author: str | None = None
    lang: str | None = None
    group: str | None = None
    # False where `time` only says when the event arrived, which is no post's publication time.
    dated: bool = True
    # True for a share from a site, which may have overtaken the `post` event that says who may see the post.
    # In a post's own event, which no site can make so, it says that the post is still awaited.
    awaits_post: bool = False
    reply_to: str | None = None
    text: str | None = None
    handle: str | None = None
    joined: int | None = None
    trusted: bool | None = None
    discoverable: bool | None = None
    interests: Sequence[str] | None = None
    quote_of: str | None = None
    hashtags: Sequence[str] | None = None  # beside those in the text
    sensitive: bool | None = None
    visibility: Visibility | None = None
    ungroup: bool | None = None
    terms: str | None = None  # the text's compact form in hexadecimal, which the log holds in its place
    request: str | None = None  # the page on which the reader met the post

    @property
    def kind(self) -> EventType:
        return EVENT_TYPES[self.type]

    @property
    def other(self) -> str:
        """The id at a link's far end."""
        return self.target or self.post or ""

    @property
    def subject(self) -> tuple[Subject, str]:
        """What a flag or an erasure is about."""
        return ("user", self.user) if self.user else ("post", self.post or "")

    @property
    def restricts(self) -> Restricts | None:
        return "account" if self.discoverable is not None else EVENT_TYPES[self.type].restricts

    @property
    def invalidates_prob(self) -> bool:
        """Whether it changes PROB in a way that no comparison of a post with its former self would show."""
        return self.restricts in ("account", "reader") or self.kind.action == "erase"

    def traits(self) -> Iterator[Trait]:
        """List the traits that it gives the network."""
        kind = EVENT_TYPES[self.type]
        if kind.trait:
            yield kind.trait
        if self.group or self.sensitive or self.visibility == "followers":
            yield "restricted_post"
        if self.discoverable is False:
            yield "restricted_account"
        if self.author or (self.user and kind.action == "publish"):
            yield "known_author"

    def with_implied(self) -> tuple[Event, ...]:
        """Give the event and any that follows from it."""
        implied = EVENT_TYPES[self.type].implies
        return (self, self._replace(type=implied)) if implied else (self,)


def _link_at(place: int) -> Link:
    return LINKS[place]


def _flag_at(place: int) -> Flag:
    return FLAGS[place]


class Keyed(NamedTuple):
    """A link that is made or undone through a record, as on Bluesky. An undoing names no target."""

    event: Event
    record: int  # a hash of its key, since Neo4j keeps a short list of numbers in place, but no list of texts
