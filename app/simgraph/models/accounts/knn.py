"""User kNN with BM25 similarity (Sanz-Cruzado and Castells): whom the most similar users are tied to."""

import numpy as np

from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import QueryUser
from simgraph.models.accounts.profiles import Profiles
from simgraph.models.accounts.sparse import Sparse, total
from simgraph.network.arrays import Floats, Numbers

NEIGHBORS = 100
_K, _B = 10.0, 0.8
_MOST_FOLLOWERS = 300


def degrees(ties: Profiles, users: Numbers) -> Floats:
    """Count each user's ties in both directions."""
    return (ties.rows.sizes(users) + ties.columns.sizes(users)).astype(np.float64)


def followers_of(ties: Profiles, user: int) -> Sparse:
    """Give those who are tied to the user, or an even sample if they are many."""
    keys, values = ties.columns.keys(user), ties.columns.values(user)
    step = max(len(keys) - 1, 0) // _MOST_FOLLOWERS + 1
    return Sparse(keys[::step].copy(), values[::step].copy())


class Knn:
    """User kNN by BM25, where a user is a document whose terms are their contacts in either direction."""

    def __init__(self, graph: Graph) -> None:
        self._ties = graph.ties
        self._users = graph.ties.first_users
        self._mean_length = 2 * max(graph.ties.first_entries / self._users, 1)

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        return self._ties.forward(self.similar(query_user).best(NEIGHBORS))

    def similar(self, query_user: QueryUser) -> Sparse:
        """Score other users by their BM25 similarity to the query user."""
        ties = self._ties
        contacts = total(query_user.ties, followers_of(ties, query_user.user))
        spread = degrees(ties, contacts.keys)
        query = contacts.times(np.log1p((np.maximum(self._users - spread, 0) + 0.5) / (spread + 0.5)))
        matches = total(ties.back(query), ties.forward(query)).without(query_user.user)
        lengths = degrees(ties, matches.keys) / self._mean_length
        return matches.times((_K + 1) / (_K * (1 - _B + _B * lengths) + 1))
