"""The community of each user: drawn, or read from a follow graph."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, eye_array

from simgraph.generator.draws import Ints
from simgraph.generator.follows import row_blocks

_SIZE_SPREAD = 0.4
_ROUNDS = 5  # stopping early keeps one label from flooding the graph


def draw_communities(users: int, communities: int, rng: Generator) -> Ints:
    sizes = rng.lognormal(sigma=_SIZE_SPREAD, size=communities)
    return rng.choice(communities, users, p=sizes / sizes.sum())


def find_communities(following: csr_array, rng: Generator) -> Ints:
    """Label propagation: users repeatedly take the commonest label among themselves and their contacts."""
    users = following.shape[0]
    contacts = (following + following.T + eye_array(users, dtype=bool)).tocsr()
    labels = rng.permutation(users)
    for _ in range(_ROUNDS):
        ballots = csr_array((np.ones(users, np.int64), labels, np.arange(users + 1)), shape=(users, users))
        blocks = row_blocks(contacts.indptr)
        labels = np.concatenate([_winners(contacts[first:last] @ ballots) for first, last in blocks])
    return np.unique(labels, return_inverse=True)[1]


def _winners(votes: csr_array) -> Ints:
    """The column with most votes in each row, the last of them in a tie. No row is empty."""
    columns = votes.shape[1]
    return np.asarray(np.maximum.reduceat(votes.data * columns + votes.indices, votes.indptr[:-1]) % columns)
