"""Experiments on simulated readers, through the product's own assignment and team draft.

At each visit some new posts are on offer, and a feed ranks them by a guess at their appeal. Part of its error
is new at each visit, and part is a lasting mistake about the reader's taste. So even two equally good feeds
differ for each single reader, which is what misleads a test that counts impressions.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq

from simgraph.compiled import kernel
from simgraph.experiments import readers as simulated
from simgraph.experiments.design import ARMS, Kind, arm_of
from simgraph.experiments.readers import PAGE_SIZE, Readers
from simgraph.experiments.team_draft import Teams, team_draft
from simgraph.experiments.totals import MEASURES, SHAPE, Totals
from simgraph.network.arrays import Flags, Floats, Longs, Numbers
from simgraph.network.network import NOBODY

DAYS = 14
CONTROL_ERROR = 2.0  # the standard deviation of each part of a guess's error, in the logarithm of appeal

_TOPICS, _ON_OFFER = 12, 20
_CALIBRATION_READERS = 20_000


class Visits(NamedTuple):
    """A fortnight's visits by some readers."""

    readers: Readers
    reader: Longs  # (visits,)
    day: Longs  # (visits,)
    topics: Longs  # (visits, posts on offer)
    appeal: Floats  # likewise

    def errors(self, rng: Generator) -> Floats:
        """Draw one feed's errors about each post on offer, at a scale of 1."""
        lasting = rng.standard_normal(self.readers.tastes.shape)[self.reader[:, None], self.topics]
        return lasting + rng.standard_normal(self.appeal.shape)

    def ranked(self, errors: Floats) -> Numbers:
        """Give a feed's best posts at each visit, as (visits, places) indexes of those on offer."""
        return np.argsort(-np.log(self.appeal) - errors, axis=1)[:, :PAGE_SIZE].astype(np.int32)

    def shown(self, pages: Numbers) -> tuple[Floats, Floats]:
        """Give the appeal of these pages' posts, and the eagerness of their readers."""
        return np.take_along_axis(self.appeal, pages, axis=1), self.readers.eagerness[self.reader]


class Trial:
    """Some readers, their earlier fortnight under the control feed, and the visits of the next one."""

    def __init__(self, name: str, count: int, rng: Generator) -> None:
        self._rng, readers = rng, _draw_readers(count, rng)
        earlier = _draw_visits(readers.earlier(rng), rng)
        engaged = simulated.react(
            *earlier.shown(earlier.ranked(CONTROL_ERROR * earlier.errors(rng))), rng
        ).engaged
        self._before = np.bincount(earlier.reader, engaged.sum(axis=1), count).astype(np.int64)
        self._arms = np.array([arm_of(name, f"u{reader}") for reader in range(count)], np.uint8)
        self._visits = _draw_visits(readers, rng)
        self._control = self._visits.ranked(CONTROL_ERROR * self._visits.errors(rng))

    def against(self, error: float) -> Iterator[tuple[Kind, list[Totals]]]:
        """Run each kind of experiment against a feed with this error, and yield its totals after each day."""
        visits, rng = self._visits, self._rng
        treatment, arms = visits.ranked(error * visits.errors(rng)), self._arms[visits.reader, None]
        yield (
            "ab",
            self._daily(np.where(arms, treatment, self._control), arms.repeat(PAGE_SIZE, axis=1), arms),
        )
        mixed, teams = _drafted(self._control, treatment, rng.random(treatment.shape) < 0.5)
        yield "interleave", self._daily(mixed, teams, np.arange(len(ARMS), dtype=np.uint8)[None, :])

    def _daily(self, pages: Numbers, teams: Teams, page_arms: Teams) -> list[Totals]:
        """Have the pages read. Each counts for its `page_arms`, and each post for its team."""
        visits, count = self._visits, len(self._before)
        reactions = simulated.react(*visits.shown(pages), self._rng)
        credited = {
            "pages": np.broadcast_to(page_arms, (len(pages), page_arms.shape[1])),
            "items": teams,
            "engagements": np.where(reactions.engaged, teams, len(ARMS)),
            "show_less": np.where(reactions.show_less, teams, len(ARMS)),
            "blocks": np.where(reactions.blocked, teams, len(ARMS)),
        }
        counts = np.zeros((DAYS, count, *SHAPE), np.int64)
        for place, measure in enumerate(MEASURES):
            visit, column = np.nonzero(credited[measure] < len(ARMS))
            cells = visits.day[visit], visits.reader[visit], credited[measure][visit, column]
            np.add.at(counts[..., place], cells, 1)
        return [
            Totals(day[has_come := day.any(axis=(1, 2))], self._before[has_come])
            for day in counts.cumsum(axis=0)
        ]


def error_for_lift(lift: float, rng: Generator) -> float:
    """Find the error of a feed with which readers engage this much more than with the control."""
    visits = _draw_visits(_draw_readers(_CALIBRATION_READERS, rng), rng)
    errors = visits.errors(rng)

    def engagements(error: float) -> float:
        return float(simulated.engagement_chances(*visits.shown(visits.ranked(error * errors))).sum())

    wanted = (1 + lift) * engagements(CONTROL_ERROR)
    return float(brentq(lambda error: engagements(error) - wanted, 0, CONTROL_ERROR, xtol=1e-3))


def _draw_readers(count: int, rng: Generator) -> Readers:
    return simulated.draw_readers(simulated.draw_tastes(count, _TOPICS, rng), rng)


def _draw_visits(readers: Readers, rng: Generator) -> Visits:
    reader = np.repeat(np.arange(len(readers.visits)), rng.poisson(DAYS * readers.visits))
    topics = rng.integers(_TOPICS, size=(len(reader), _ON_OFFER))
    qualities = simulated.draw_qualities(topics.size, rng).reshape(topics.shape)
    appeal = readers.tastes[reader[:, None], topics] * qualities
    return Visits(readers, reader, rng.integers(DAYS, size=len(reader)), topics, appeal)


@kernel
def _drafted(control: Numbers, treatment: Numbers, coins: Flags) -> tuple[Numbers, Teams]:
    """Interleave each visit's two rankings. All arrays are (visits, places)."""
    pages, teams = np.empty_like(control), np.empty(control.shape, np.uint8)
    authors = np.full(2 * control.shape[1], NOBODY, np.int32)
    for visit in range(len(control)):
        picks, teams[visit] = team_draft(control[visit], treatment[visit], coins[visit], authors, 10)
        pages[visit] = np.concatenate((control[visit], treatment[visit]))[picks]
    return pages, teams
