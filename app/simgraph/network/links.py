"""Every kind of link that a user can make, under its name in tables, in events and in Neo4j."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, eq=False)  # hashed by identity: requests look links up many times
class Link:
    table: str
    relationship: str
    to: Literal["user", "post"]
    event: str
    undo_event: str | None = None
    renews: bool = False  # a repeat gives it the later time, not the earlier

    def __reduce__(self) -> tuple[object, ...]:
        """In another process too, it is that process's own object."""
        return _link_at, (LINKS.index(self),)


FOLLOWS = Link("follows", "FOLLOWS", "user", "follow", "unfollow")
RETWEETS = Link("retweets", "RETWEETED", "post", "retweet", "unretweet")
LIKES = Link("likes", "LIKED", "post", "like", "unlike")
BLOCKS = Link("blocks", "BLOCKS", "user", "block", "unblock")
MUTES = Link("mutes", "MUTES", "user", "mute", "unmute")
DISMISSALS = Link("dismissals", "DISMISSED", "user", "dismiss")
SEEN = Link("seen", "SAW", "post", "seen")
SHOW_LESS = Link("show_less", "WANTS_LESS", "post", "show_less", renews=True)
# What is left of a `show_less` when its post is removed. It points to the author, and no site sends it.
SNOOZES = Link("snoozes", "SNOOZES", "user", "snooze", renews=True)
SHOW_LESS_SECONDS = 30 * 86_400

LINKS = (FOLLOWS, RETWEETS, LIKES, BLOCKS, MUTES, DISMISSALS, SEEN, SHOW_LESS, SNOOZES)
SHARES = (RETWEETS, LIKES)


def _link_at(place: int) -> Link:
    return LINKS[place]
