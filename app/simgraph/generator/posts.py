"""Posts, and the size and timing of their retweets. Times are seconds since the network began."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from simgraph.generator.cascades import spread
from simgraph.generator.draws import (
    Floats,
    Ints,
    choose_columns,
    counts_with_total,
    places_in_runs,
    rarities,
)
from simgraph.generator.population import Population
from simgraph.generator.settings import GeneratorSettings
from simgraph.units import DAY

_PERIOD_POSTS, _PERIOD_RETWEETS = 250_000, 1_000_000

# The log-normal through the paper's Figure 4: 40% of shared posts die within an hour, 90% within 72.
_Z40, _Z90 = NormalDist().inv_cdf(0.4), NormalDist().inv_cdf(0.9)
_LIFETIME_SIGMA = math.log(72) / (_Z90 - _Z40)
_LIFETIME_MU = math.log(3600) - _Z40 * _LIFETIME_SIGMA
_RUSH_SECONDS = 3600  # retweets come at a rate of 1 / (this + the post's age)


@dataclass(frozen=True)
class Period:
    """A stretch of time, and how much is posted in it: as much as is held in memory at once."""

    first_post: int
    posts: int
    shared_posts: int
    retweets: int
    start: float
    end: float


@dataclass(frozen=True)
class Posts:
    author: Ints
    topic: Ints
    published: Ints


@dataclass(frozen=True)
class Retweets:
    user: Ints
    post: Ints  # counted from the period's first
    time: Ints


def duration(settings: GeneratorSettings) -> int:
    return round(settings.days * DAY)


def periods(settings: GeneratorSettings) -> Iterator[Period]:
    """Divide the network's time into periods that each fit in memory."""
    count = math.ceil(max(settings.posts / _PERIOD_POSTS, settings.retweets / _PERIOD_RETWEETS))

    def totals_before(period: int) -> tuple[int, int, int]:
        posts = settings.posts * period // count
        shared = settings.shared_posts * posts // settings.posts
        return posts, shared, settings.retweets * shared // settings.shared_posts

    seconds = (duration(settings) - 1) / count  # the last second is left for retweets
    for period in range(count):
        before, after = totals_before(period), totals_before(period + 1)
        posts, shared, retweets = (late - early for early, late in zip(before, after, strict=True))
        yield Period(before[0], posts, shared, retweets, period * seconds, (period + 1) * seconds)


def draw_posts(period: Period, population: Population, rng: Generator) -> Posts:
    author = population.writers.draw(np.zeros(period.posts, np.int32), rng)
    published = np.sort(rng.uniform(period.start, period.end, period.posts)).astype(np.int64)
    return Posts(author, choose_columns(population.interests[author], rng), published)


def draw_retweets(
    settings: GeneratorSettings, period: Period, posts: Posts, population: Population, rng: Generator
) -> Retweets:
    """Draw all retweets of the period's posts, including those that come after it."""
    appeal = np.log1p(population.followers.sizes(posts.author)) + rng.normal(0, 2, period.posts)
    shared = np.sort(np.argsort(-appeal, kind="stable")[: period.shared_posts])
    rarity = rarities(appeal[shared], rng)
    lifetime = _lifetimes(rarity, rng)
    observed = np.minimum(lifetime, duration(settings) - posts.published[shared])
    # A post that is still spreading when the network ends has only part of its retweets.
    reached = _attention(observed) / _attention(lifetime)
    limit = settings.retweet_limit_among(len(population.activity))
    sizes = counts_with_total(lambda tail: reached / 2 * rarity**-tail, len(shared), period.retweets, limit)
    post = shared.repeat(sizes)
    user = spread(posts.author[shared], posts.topic[shared], sizes, population, rng)
    time = posts.published[post] + _delays(sizes, observed, reached == 1, rng)
    order = np.argsort(time, kind="stable")
    return Retweets(user[order], post[order], time[order])


def _lifetimes(rarity: Floats, rng: Generator) -> Floats:
    """Draw the seconds from publication to the last retweet. Popular posts tend to last longer."""
    order = np.argsort(rng.normal(size=len(rarity)) - np.log(rarity) / 5, kind="stable")
    lifetime = np.empty(len(rarity))
    lifetime[order] = np.sort(rng.lognormal(_LIFETIME_MU, _LIFETIME_SIGMA, len(rarity)))
    return np.ceil(lifetime)


def _attention(age: Floats) -> Floats:
    """Integrate the rate of retweets up to this age."""
    return np.log1p(age / _RUSH_SECONDS)


def _delays(sizes: Ints, observed: Floats, ended: NDArray[np.bool_], rng: Generator) -> Ints:
    """Draw the seconds from publication to each retweet, rising within a post up to its `observed` life."""
    # Running sums of exponential gaps are sorted uniform draws, with no sorting.
    gaps = rng.exponential(size=sizes.sum())
    running = gaps.cumsum()
    running -= (running - gaps)[places_in_runs(sizes) == 0].repeat(sizes)
    whole = running[sizes.cumsum() - 1] + np.where(ended, 0, rng.exponential(size=len(sizes)))
    delays = _RUSH_SECONDS * np.expm1(running * (_attention(observed) / whole).repeat(sizes))
    return np.asarray(np.rint(delays).clip(1, observed.repeat(sizes)), np.int64)
