"""Events as a site sends them: JSON, checked whole before any of it counts."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import AwareDatetime, ConfigDict, FailFast, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from simgraph.errors import ConflictError, InvalidInputError
from simgraph.network.arrays import Floats
from simgraph.network.events import Event
from simgraph.network.text import MAX_ID_LENGTH, MAX_TEXT_LENGTH

MAX_BATCH_EVENTS = 10_000
# Milliseconds since 1985. As seconds, a larger number would be past the year 17,000.
_FINER = 5e11

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Time = Annotated[
    _Seconds | AwareDatetime | None,
    Field(description="Unix seconds or milliseconds, or RFC 3339; by default now."),
]


# A misspelt field is refused: a lost `group` would make a private post public.
@with_config(ConfigDict(extra="forbid", strict=True))
class _Timed(TypedDict):
    time: NotRequired[_Time]


class PostEvent(_Timed):
    """A new post or, sent again, an edit. A field that is left out stays as it was."""

    type: Literal["post"]
    user: Id
    post: Id
    text: NotRequired[Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] | None]
    lang: NotRequired[Annotated[str, Field(max_length=35)] | None]
    reply_to: NotRequired[Id | None]
    group: NotRequired[Id | None]


class ShareEvent(_Timed):
    """`author` names who wrote the post, in case it is not known yet."""

    type: Literal["retweet", "like"]
    user: Id
    post: Id
    author: NotRequired[Id | None]


class ReactionEvent(_Timed):
    type: Literal["unretweet", "unlike", "seen", "show_less"]
    user: Id
    post: Id


class RelationEvent(_Timed):
    type: Literal["follow", "unfollow", "block", "unblock", "mute", "unmute", "dismiss"]
    user: Id
    target: Id


class HandleEvent(_Timed):
    type: Literal["user"]
    user: Id
    handle: Id


class AccountEvent(_Timed):
    type: Literal["opt_out", "opt_in", "delete_user"]
    user: Id


class ModerationEvent(_Timed):
    type: Literal["hide", "unhide", "delete_post"]
    post: Id


AnyEvent = Annotated[
    PostEvent | ShareEvent | ReactionEvent | RelationEvent | HandleEvent | AccountEvent | ModerationEvent,
    Field(discriminator="type"),
]
BATCH: TypeAdapter[list[Any]] = TypeAdapter(
    Annotated[list[AnyEvent], Field(max_length=MAX_BATCH_EVENTS), FailFast()]
)
_ONE: TypeAdapter[Any] = TypeAdapter(AnyEvent)


def read_event(content: bytes) -> Event:
    """One event from a file, where no arrival can stand in for its time. A fault is a ValueError."""
    try:
        row = _ONE.validate_json(content)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        raise ValueError(f"{(fault['loc'][1:] or ['type'])[0]}: {fault['msg']}") from None
    time = row.pop("time", None)
    if time is None and row["type"] in ("post", "retweet", "like"):
        raise ValueError("time is empty")
    return Event(time=int(_seconds(time or 0)), dated=time is not None, **row)


def read_events(content: bytes, now: int, latest: int, *, is_archive: bool) -> list[Event]:
    """Read a site's JSON list of events. A missing time becomes `now`, and none is later than `latest`."""
    try:
        rows = BATCH.validate_json(content)
    except ValidationError as error:
        raise InvalidInputError(_fault_in(error)) from None
    events: list[Event] = []
    for place, row in enumerate(rows):
        time = row.pop("time", None)
        if time is None and is_archive and row["type"] in ("post", "retweet", "like"):
            raise ConflictError(
                f"[{place}].time: this database is an archive, where a post or share needs its time. "
                "Send one, or run `simadmin clock live`."
            )
        seconds = now if time is None else int(max(min(_seconds(time), latest), 0))
        is_share = row["type"] in ("retweet", "like")
        events.append(Event(time=seconds, dated=time is not None, awaits_post=is_share, **row))
    return events


def epoch_seconds(numbers: Floats) -> Floats:
    """Whole seconds from Unix times in seconds, milliseconds, microseconds or nanoseconds."""
    units = np.select(
        [numbers >= _FINER * 1e6, numbers >= _FINER * 1e3, numbers >= _FINER], [1e9, 1e6, 1e3], 1
    )
    seconds: Floats = np.floor(numbers / units)
    return seconds


def _seconds(time: float | datetime) -> float:
    if isinstance(time, datetime):
        return time.timestamp()
    return time if time < _FINER else float(epoch_seconds(np.array(time)))


def _fault_in(error: ValidationError) -> str:
    fault = error.errors(include_url=False)[0]
    location, message = fault["loc"], fault["msg"][:300]
    if not location:
        return f"body: {message}. Send a JSON list of at most {MAX_BATCH_EVENTS:,} events."
    field = str(location[2])[:50] if len(location) > 2 else "type"
    if field == "time":
        message = "Input should be Unix seconds as a number, or RFC 3339 with an offset"
    given = f" (got {fault['input']!r:.60})" if len(location) > 2 and fault["type"] != "missing" else ""
    return f"[{location[0]}].{field}: {message}{given}. No event of the batch was applied."
