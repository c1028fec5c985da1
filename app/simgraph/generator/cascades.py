"""Who retweets each post. All cascades grow together, a generation at a time."""

from itertools import count

import numpy as np
from numpy.random import Generator

from simgraph.generator.draws import Ints, choose_columns, is_among, places_in_runs, starts_of
from simgraph.generator.population import Population

_READERS = 16  # how many users see a post for each one who retweets it
_DISCOVERY = 0.08  # the chance that they came upon it outside their follows


def spread(author: Ints, topic: Ints, sizes: Ints, population: Population, rng: Generator) -> Ints:
    """Draw `sizes[i]` distinct retweeters of post i, never its author.

    They come post after post, in the order of joining.
    """
    users = len(population.activity)
    starts = starts_of(sizes + 1)[:-1]
    members = author.repeat(sizes + 1)  # of each cascade: the author, then room for the retweeters
    joined = np.ones_like(sizes)
    growing = np.arange(len(sizes))
    taken = growing * users + author
    for generation in count():
        missing = sizes + 1 - joined
        growing = growing[missing[growing] > 0]
        if not len(growing):
            break
        # A cascade about doubles. Late ones draw many repeats, so they get spare draws.
        post = growing.repeat(np.minimum(joined, missing)[growing] + generation // 2)
        # Squaring favours the author and the early retweeters, whose followers had longer to look.
        sender = (rng.random((len(post), _READERS)) ** 2 * joined[post, None]).astype(np.int64)
        user = _retweeters(members[starts[post, None] + sender], topic[post], population, rng)
        new = _first_sightings(post * users + user, taken)
        place = places_in_runs(np.bincount(post[new]))
        fits = place < missing[post[new]]
        post, user = post[new[fits]], user[new[fits]]
        members[starts[post] + joined[post] + place[fits]] = user
        joined += np.bincount(post, minlength=len(sizes))
        taken = np.concatenate([taken, post * users + user])
        taken = np.sort(taken[(joined <= sizes)[taken // users]])
    return np.delete(members, starts)


def _retweeters(senders: Ints, topic: Ints, population: Population, rng: Generator) -> Ints:
    """Draw a retweeter for each row of senders, from among one follower of each sender."""
    readers = population.followers.draw(senders, rng)
    activity = np.where(population.followers.sizes(senders) > 0, population.activity[readers], 0)
    outside = (rng.random(len(senders)) < _DISCOVERY) | ~activity.any(axis=1)
    readers[outside] = rng.choice(population.retweeters, (int(outside.sum()), _READERS))
    activity[outside] = population.activity[readers[outside]]
    keenest = choose_columns(activity * population.interests[readers, topic[:, None]], rng)
    return np.asarray(readers[np.arange(len(readers)), keenest])


def _first_sightings(pairs: Ints, taken: Ints) -> Ints:
    """Give the rising positions of the pairs that are neither taken nor repeats."""
    distinct, first = np.unique(pairs, return_index=True)
    return np.sort(first[~is_among(distinct, taken)])
