"""Supervised random walks (Backstrom and Leskovec, 2011).

A walk with restarts prefers each edge by exp(weights · features). The weights are those under which
the walks of some users best find ties that were hidden from them.
"""

from typing import NamedTuple

import numpy as np

from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.knn import followers_of
from simgraph.models.accounts.model import QueryUser
from simgraph.models.accounts.profiles import Entries, Profiles
from simgraph.models.accounts.sparse import Sparse, total
from simgraph.network.arrays import Flags, Floats, Longs, Numbers

_STEPS, _RESTART = 3, 0.3
# A walk goes on from only so many accounts, which bounds its time.
_MOST_EXPANDED, _EDGES = 100, 20_000
_TRAINING_USERS, _LEAST_TIES, _HIDDEN, _PENALTY = 60, 4, 0.3, 0.01
FEATURES = ("strength", "backward", "mutual", "followers", "ties")


class _Subgraph(NamedTuple):
    """The edges that a walk can take, between places in `accounts`."""

    accounts: Numbers
    is_start: Flags
    sources: Longs
    targets: Longs
    features: Floats  # (FEATURES, edges)

    def visits(self, weights: Floats) -> Floats:
        """Give the probability that the walk ends at each of `accounts`, under these weights."""
        appeal = np.exp(np.einsum("f,fe->e", weights, self.features))
        chances = appeal / np.bincount(self.sources, appeal)[self.sources]
        visits = start = self.is_start.astype(np.float64)
        for _ in range(_STEPS):
            arrivals = np.bincount(self.targets, visits[self.sources] * chances, len(start))
            visits = _RESTART * start + (1 - _RESTART) * arrivals
        return visits


class SupervisedWalks:
    """The model that scores accounts by the visits of a walk with learned edge weights."""

    def __init__(self, graph: Graph) -> None:
        self._ties = graph.ties
        self.weights = _learned(graph.ties)

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        subgraph = _subgraph_around(self._ties, query_user.user, query_user.ties)
        visits = subgraph.visits(self.weights)
        return Sparse(subgraph.accounts, visits).where(visits > 0)


def _subgraph_around(ties: Profiles, user: int, own: Sparse) -> _Subgraph:
    """Collect the edges around a user in both directions, with their features."""
    followers = followers_of(ties, user)
    near = total(own, followers)
    further = total(ties.forward(near, _EDGES), ties.back(near, _EDGES)).without(user)
    expanded = total(near.best(_MOST_EXPANDED // 2), further.best(_MOST_EXPANDED // 2)).keys
    forward = Entries.joined(Entries(np.full(len(own.keys), user, np.int32), *own), _edges(ties, expanded))
    backward = Entries.joined(
        Entries(np.full(len(followers.keys), user, np.int32), *followers), _edges(ties, expanded, back=True)
    )
    sources, targets, strengths = Entries.joined(forward, backward)
    accounts, places = np.unique(np.concatenate([sources, targets]), return_inverse=True)
    _, pairs, counts = np.unique(
        sources.astype(np.int64) << 32 | targets, return_inverse=True, return_counts=True
    )
    features = [
        np.log(strengths),
        np.arange(len(sources)) >= len(forward.users),
        counts[pairs] > 1,
        np.log1p(ties.columns.sizes(targets)) / 3,
        np.log1p(ties.rows.sizes(targets)) / 3,
    ]
    starts, ends = np.split(places, 2)
    return _Subgraph(accounts, accounts == user, starts, ends, np.array(features))


def _edges(ties: Profiles, accounts: Numbers, *, back: bool = False) -> Entries:
    rows = ties.columns if back else ties.rows
    accounts = accounts[np.argsort(rows.sizes(accounts), kind="stable")]
    return Entries(*rows.entries(accounts[np.cumsum(rows.sizes(accounts)) <= _EDGES // 2]))


def _learned(whole: Profiles) -> Floats:
    """Fit the weights of FEATURES, so that walks find hidden ties."""
    from scipy.optimize import minimize

    examples = _examples(whole)

    def loss(weights: Floats) -> float:
        """Give the penalised negative log-likelihood of the hidden accounts among all candidates."""
        surprise = 0.0
        for subgraph, is_candidate, is_hidden in examples:
            visits = subgraph.visits(weights) + 1e-6
            surprise -= np.log(visits[is_hidden] / visits[is_candidate].sum()).mean()
        return float(surprise / max(len(examples), 1) + _PENALTY * weights @ weights)

    start, bounds = np.zeros(len(FEATURES)), [(-8, 8)] * len(FEATURES)
    return np.asarray(minimize(loss, start, method="L-BFGS-B", bounds=bounds, options={"maxiter": 10}).x)


def _examples(whole: Profiles) -> list[tuple[_Subgraph, Flags, Flags]]:
    """Hide ties of some users, and give each one's subgraph with flags for candidates and hidden ties."""
    matrix, rng = whole.snapshot(), np.random.default_rng(0)
    entries = matrix.tocoo()
    training_users = rng.permutation(np.flatnonzero(matrix.getnnz(axis=1) >= _LEAST_TIES))[:_TRAINING_USERS]
    is_hidden = np.isin(entries.row, training_users) & (rng.random(entries.nnz) < _HIDDEN)
    every = Entries(
        entries.row.astype(np.int32), entries.col.astype(np.int32), entries.data.astype(np.float64)
    )
    ties, hidden = Profiles([every.where(~is_hidden)], *matrix.shape), every.where(is_hidden)
    examples = []
    for user in training_users.tolist():
        subgraph = _subgraph_around(ties, user, ties.of(user))
        is_candidate = ~(np.isin(subgraph.accounts, ties.of(user).keys) | subgraph.is_start)
        if (is_wanted := np.isin(subgraph.accounts, hidden.keys[hidden.users == user])).any():
            examples.append((subgraph, is_candidate, is_wanted))
    return examples
