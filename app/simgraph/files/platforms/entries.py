"""What a platform's reader yields: events, and the few things that need a memory to become events."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from simgraph.network.events import FLAGS, OPTED_OUT, SUSPENDED, Event, Keyed
from simgraph.network.text import (
    MAX_ID_LENGTH,
    MAX_LABEL_LENGTH,
    MAX_LABELS,
    MAX_TEXT_LENGTH,
    hashtags_in,
    plain_hashtag,
)

Document = dict[str, Any]


# Why an account may be withheld, and the flag that each reason sets. The last two are the operator's own.
FLAG_FOR = {
    "declared": OPTED_OUT,
    "deactivated": OPTED_OUT,
    "inactive": OPTED_OUT,  # in exports of 0.2.0, for a takedown too
    "takendown": SUSPENDED,
    "other": OPTED_OUT,
    "moderator": SUSPENDED,
}


class Withholding(NamedTuple):
    """A change in the reasons to withhold an account. Each flag is set while any of its reasons holds."""

    user: str
    time: int
    ends: tuple[str, ...]
    starts: str | None

    def applied_to(self, reasons: set[str]) -> list[Event]:
        """Update the account's reasons in place, and return the events for the flags that change."""
        before = {FLAG_FOR[reason] for reason in reasons}
        reasons.difference_update(self.ends)
        if self.starts:
            reasons.add(self.starts)
        after = {FLAG_FOR[reason] for reason in reasons}
        changed = (flag for flag in FLAGS if (flag in before) != (flag in after))
        return [
            Event(flag.event if flag in after else flag.undo_event, self.time, self.user) for flag in changed
        ]


Entry = Event | Keyed | Withholding
Reader = Callable[[Document], Iterable[Entry]]

NOT_PUBLIC = Event("not_public", 0)  # stands for a post that was left out, so that it can be counted

# What reading an object of the wrong shape raises.
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


def why_malformed(error: Exception) -> str:
    """Word one of the MALFORMED errors as the reason for a bad row."""
    if isinstance(error, KeyError):
        return f"it has no {error.args[0]!r:.60}"
    if isinstance(error, ValueError):
        return str(error)[:200]
    return f"a field has the wrong type ({error})"


def id_of(value: object) -> str:
    """Return a string or an integer as an id, and raise ValueError for anything that cannot be one."""
    if type(value) is str and 0 < len(value) <= MAX_ID_LENGTH:
        return value
    if type(value) is int:
        return str(value)
    raise ValueError(f"{value!r:.60} is not an id or name of 1 to {MAX_ID_LENGTH} characters")


def optional_id(value: object) -> str | None:
    return id_of(value) if value else None


def seconds_of(iso: str) -> int:
    """Convert an ISO 8601 time to Unix seconds. A time with no zone is in UTC."""
    moment = datetime.fromisoformat(iso)
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


def text_with(text: str, links: Iterable[str] = ()) -> str | None:
    """Append the links that a platform keeps beside a text, since events carry them in it."""
    for link in links:
        if link not in text and len(text) < MAX_TEXT_LENGTH:
            text += " " + link
    return text.strip()[:MAX_TEXT_LENGTH] or None


def hashtags_beside(text: str | None, tags: Iterable[str]) -> list[str] | None:
    """List those of a platform's hashtags that the text does not give, as far as the limits allow."""
    if not (distinct := dict.fromkeys(map(plain_hashtag, tags))):
        return None
    in_text = set(hashtags_in(text or ""))
    beside = [tag for tag in distinct if tag not in in_text and 0 < len(tag) <= MAX_LABEL_LENGTH]
    return beside[:MAX_LABELS] or None


def flag_of(value: object) -> bool | None:
    """Return a boolean or None as it is, and raise ValueError for anything else."""
    if value is None or isinstance(value, bool):
        return value
    raise ValueError(f"{value!r:.60} is not true or false")


def mention(post: str, author: str | None, time: int) -> Event:
    """Make the event for a post that is known only by its id, which tells its age.

    The post itself overrules this event.
    """
    return Event("post", time, author, post, dated=False)
