"""The keeping of the page log: writing pages, attributing acts to them, summarising and trimming."""

import time
from collections.abc import Sequence
from typing import Any

from simgraph.config.home import Home
from simgraph.experiments.engagement import Engagement, engagement_with
from simgraph.experiments.pages import Act, LoggedPage, credited_arm, requests_from, time_of
from simgraph.experiments.totals import counts_for_act, counts_for_page
from simgraph.network.text import tombstone_of
from simgraph.store import experiments, pages, state
from simgraph.units import DAY

KEPT_DAYS = 14

# An event's time is rounded down to its second, and a site's clock may be a little behind.
_SLACK_SECONDS = 2
_SAMPLED_PAGES = 5_000


def write(home: Home, served: Sequence[LoggedPage]) -> None:
    """Log pages, add them to their experiments' totals, and keep the log under its cap."""
    rows = [page._asdict() | {"reader": reader_of(page.user), "acts": None} for page in served]
    counted = [
        {name: row[name] for name in ("experiment", "reader", "user", "clock")}
        | {"counts": counts_for_page(page)}
        for page, row in zip(served, rows, strict=True)
        if page.experiment
    ]
    with pages.locked(home.database) as run:
        size = pages.add(run, rows)
        experiments.count(run, counted)
        pages.free(run, size - home.settings.page_log_bytes)


def attribute(home: Home, acts: Sequence[Act]) -> None:
    """Note acts on the pages that they came from, and in experiments' totals. Each counts only once."""
    if not pages.size(home.database):
        return
    rows = [_search_for(act, home.settings.lifetime) for act in acts]
    with pages.locked(home.database) as run:
        counted = [
            row | {"counts": counts_for_act(row["type"], arm)}
            for row in pages.attribute(run, rows)
            if (arm := credited_arm(row["arm"], row["team"])) is not None
        ]
        experiments.count(run, counted)


def engagement(home: Home, now: float) -> Engagement:
    """Summarise the last day's pages or, on a busy site, those of a fair sample of its readers."""
    found, sampled = pages.sample(home.database, requests_from(now - DAY), _SAMPLED_PAGES)
    return engagement_with(list(map(as_page, found)), sampled)


def trim(home: Home) -> None:
    """Delete the pages that are too old or over the cap, and any that a wrong clock put far into the future.

    The wall clock and the servers' steady time must agree that a page is due.
    """
    database = home.database
    if pages.size(database):
        early, late = sorted((time.time(), state.read_state(database).steady_time))
        pages.delete_between(database, "", requests_from(early - KEPT_DAYS * DAY))
        pages.delete_between(database, requests_from(late + KEPT_DAYS * DAY), pages.AFTER_ALL_IDS)
        pages.shrink(database, home.settings.page_log_bytes)


def reader_of(user: str) -> str:
    """Give the key of a user's pages and totals. It is their tombstone, which is all that a purge knows."""
    return tombstone_of("user", user)


def as_page(stored: pages.Properties) -> LoggedPage:
    return LoggedPage(**{name: stored[name] for name in LoggedPage._fields if name in stored})


def _search_for(act: Act, lifetime: float) -> dict[str, Any]:
    """Say where an act's page may be, and how far back an earlier copy of the act may have been noted."""
    field, key = act.sought
    # No two pages with the same post are more than a lifetime apart.
    earliest = min(act.time - DAY, time_of(act.request) or act.time)
    return {
        "type": act.type,
        "reader": reader_of(act.user),
        "field": field,
        "key": key,
        "request": act.request,
        "since": requests_from(earliest - lifetime),
        "first": requests_from(act.time - DAY),
        "end": requests_from(act.time + _SLACK_SECONDS),
    }
