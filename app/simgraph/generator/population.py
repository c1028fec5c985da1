"""The users of an invented network: their communities, their interests, and how readily they retweet."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, eye_array

from simgraph.generator.draws import Floats, Ints, Urns, rarities
from simgraph.generator.follows import row_blocks
from simgraph.generator.vocabulary import TOPICS

_SIZE_SPREAD = 0.4
_ROUNDS = 5  # stopping early keeps one label from flooding the graph


def draw_communities(users: int, communities: int, rng: Generator) -> Ints:
    """Draw each user's community. The communities' sizes are log-normal."""
    sizes = rng.lognormal(sigma=_SIZE_SPREAD, size=communities)
    return rng.choice(communities, users, p=sizes / sizes.sum())


def find_communities(following: csr_array, rng: Generator) -> Ints:
    """Find each user's community by label propagation.

    Users repeatedly take the commonest label among themselves and their contacts.
    """
    users = following.shape[0]
    contacts = (following + following.T + eye_array(users, dtype=bool)).tocsr()
    labels = rng.permutation(users)
    for _ in range(_ROUNDS):
        ballots = csr_array((np.ones(users, np.int64), labels, np.arange(users + 1)), shape=(users, users))
        blocks = row_blocks(contacts.indptr)
        labels = np.concatenate([_winners(contacts[first:last] @ ballots) for first, last in blocks])
    return np.unique(labels, return_inverse=True)[1]


def _winners(votes: csr_array) -> Ints:
    """Give the column with most votes in each row, the last of them in a tie. No row is empty."""
    columns = votes.shape[1]
    return np.asarray(np.maximum.reduceat(votes.data * columns + votes.indices, votes.indptr[:-1]) % columns)


# A user's three interests: the strength of each, and the chance that it is the community's.
_INTERESTS = ((1.0, 0.7), (0.25, 0.4), (0.05, 0.0))
_INDIFFERENCE = 0.0002  # the strength of every other topic
_ACTIVITY_TAIL = 1.5


@dataclass(frozen=True)
class Population:
    interests: Floats  # users by topics
    activity: Floats  # 0 for a lurker
    retweeters: Ints  # all but the lurkers
    followers: Urns  # an urn for each user
    writers: Urns  # one urn, weighted by how much each user posts


def draw_interests(community: Ints, rng: Generator) -> Floats:
    """Draw how much each user (row) cares for each topic (column)."""
    users, topics = len(community), len(TOPICS)
    interests = np.full((users, topics), _INDIFFERENCE, np.float32)
    for strength, conformity in _INTERESTS:
        # Dealt like cards, so that a few communities all get different topics.
        customary = rng.permutation(topics)[rng.permutation(community.max() + 1) % topics][community]
        topic = np.where(rng.random(users) < conformity, customary, rng.integers(topics, size=users))
        interests[np.arange(users), topic] += strength
    return interests


def draw_population(following: csr_array, interests: Floats, retweeters: int, rng: Generator) -> Population:
    """Draw how much each user retweets and posts. All but `retweeters` users are lurkers."""
    users = len(interests)
    by_followee = following.tocsc()
    # Those who follow many tend to be the keenest, and those who follow few to lurk.
    rarity = rarities(np.log1p(np.diff(following.indptr)) + rng.normal(size=users), rng)
    active = np.argsort(rarity, kind="stable")[:retweeters]
    activity = np.zeros(users, np.float32)
    activity[active] = rarity[active] ** (-1 / _ACTIVITY_TAIL)
    output = np.sqrt(1 + np.diff(by_followee.indptr)) * rng.lognormal(sigma=0.8, size=users)
    return Population(
        interests=interests,
        activity=activity,
        retweeters=active,
        followers=Urns(by_followee.indptr, by_followee.indices),
        writers=Urns.of_groups(np.zeros(users, np.int32), output),
    )
