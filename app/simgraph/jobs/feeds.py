"""The management of named feeds, for the CLI and the server alike."""

import re
from collections.abc import Mapping
from typing import Any

import orjson
from pydantic import ValidationError

from simgraph.config.home import Home
from simgraph.errors import InvalidInputError
from simgraph.models.named_feed import NamedFeed, StoredFeed, no_such_feed
from simgraph.store import feeds as stored

Json = dict[str, Any]


def described(feeds: Mapping[str, StoredFeed], name: str) -> Json:
    """Give one feed with its name and version."""
    if name not in feeds:
        raise no_such_feed(name)
    return {"name": name, "version": feeds[name].version, **feeds[name].feed.model_dump(mode="json")}


def listed(feeds: Mapping[str, StoredFeed]) -> Json:
    return {"items": [described(feeds, name) for name in feeds]}


def named(home: Home, name: str) -> NamedFeed:
    if name not in (feeds := stored.live(home.database)):
        raise no_such_feed(name)
    return feeds[name].feed


def put(home: Home, name: str, settings: Any) -> Json:
    """Make or replace a feed. What `settings` leaves out takes its default."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII):
        raise InvalidInputError(
            f"A feed cannot be called {name!r:.80}. Use up to 64 letters, digits, `.`, `_` and `-`."
        )
    feed = validated(settings)
    return described(stored.save(home.database, name, feed), name)


def change(home: Home, name: str, base: Any, changes: Mapping[str, Any]) -> Json:
    """Make or change a feed. `changes` go by paths such as `weights.trend`, and None resets one.

    They are laid over `base` or, if that is None, over the feed as it is.
    """
    if base is None:
        current = stored.live(home.database).get(name)
        base = current.feed.model_dump(mode="json", exclude_defaults=True) if current else {}
    settings = validated(base).model_dump(mode="json", exclude_defaults=True)
    for path, value in changes.items():
        *parents, last = path.split(".", 2)  # an author's id may hold dots
        holder = settings
        for parent in parents:
            if not isinstance(holder := holder.setdefault(parent, {}), dict):
                raise InvalidInputError(f"{path}: {parent} has no parts. Set it whole.")
        if value is None:
            holder.pop(last, None)
        else:
            holder[last] = value
    return put(home, name, settings)


def delete(home: Home, name: str) -> Json:
    """Delete a feed. `default` goes back to the built-in settings."""
    stored.save(home.database, name, None)
    return {"deleted": name}


def roll_back(home: Home, name: str) -> Json:
    """Undo a feed's last change. Undoing its first removes it."""
    feeds = stored.roll_back(home.database, name)
    return described(feeds, name) if name in feeds else {"deleted": name}


def parsed(content: bytes, what: str) -> Any:
    try:
        return orjson.loads(content.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise InvalidInputError(
            f"{what} is not JSON in UTF-8: {error}. Give an object of settings."
        ) from None


def validated(settings: Any) -> NamedFeed:
    if isinstance(settings, dict):  # so that a feed can be read, changed and sent back
        settings = {key: value for key, value in settings.items() if key not in ("name", "version")}
    try:
        return NamedFeed.model_validate_json(orjson.dumps(settings), strict=True)
    except (ValidationError, orjson.JSONEncodeError) as error:
        raise InvalidInputError(f"{_fault_in(error)}. The feed was not changed.") from None


def _fault_in(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return f"settings: {error}"
    fault = error.errors(include_url=False)[0]
    path = ".".join(str(part)[:60] for part in fault["loc"][:3] if part != "[key]") or "settings"
    if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
        return f"{path}: there is no such setting. Choose from {', '.join(NamedFeed.model_fields)}"
    given = f" (got {fault['input']!r:.60})" if isinstance(fault["input"], str | int | float) else ""
    return f"{path}: {fault['msg'].removeprefix('Value error, ')}{given}"
