"""The paper's two methods, within three hops: the accounts most like the user, and those in their cluster."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.accounts.factors import (
    Matrix,
    factors_for,
    one_thread,
    products,
    projected,
    singular_vectors,
)
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import QueryUser
from simgraph.models.accounts.profiles import Profiles
from simgraph.models.accounts.sparse import NOTHING, Sparse
from simgraph.network.arrays import Flags, Numbers
from simgraph.network.rows import END, START, RowArrays

# How many of the best accounts are checked. Each check may read all of an account's followers.
_MOST_CHECKED = 3_000


def within_three_hops(graph: Graph, query_user: QueryUser, scored: Sparse, depth: int) -> Sparse:
    """Keep the best `depth` accounts that pass the filter and are within three hops."""
    best = query_user.best(scored, _MOST_CHECKED)
    best = best.where(np.argsort(-best.values))
    is_near = np.zeros(graph.ties.rows.count, np.bool_)
    is_near[query_user.ties.keys] = is_near[graph.ties.rows.entries(query_user.ties.keys)[1]] = True
    return best.where(_one_hop_on(best.keys, is_near, graph.ties.columns.arrays, depth))


@kernel
def _one_hop_on(accounts: Numbers, is_near: Flags, followers: RowArrays, most: int) -> Flags:
    """Flag the first `most` accounts that are near, or that someone near is tied to.

    The result is (accounts,). `is_near` and the rows of `followers` are indexed by user.
    """
    spans, keys, _ = followers
    found = np.zeros(len(accounts), np.bool_)
    for i in range(len(accounts)):
        found[i] = is_near[accounts[i]]
        j = spans[accounts[i], START]
        while not found[i] and j < spans[accounts[i], END]:
            found[i], j = is_near[keys[j]], j + 1
        most -= found[i]
        if most == 0:
            break
    return found


Basis = Literal["profile", "topics"]
Measure = Callable[[Profiles, Sparse], Sparse]

_BUDGET = 400_000


def jaccard(profiles: Profiles, own: Sparse) -> Sparse:
    """Score users by Σ min / Σ max, which is intersection over union where every value is 1."""
    users, common = profiles.back(own, _BUDGET, overlap=True)
    common = np.minimum(common, np.minimum(own.values.sum(), profiles.sums[users]))  # if it was sampled
    return Sparse(users, common / (own.values.sum() + profiles.sums[users] - common))


def cosine(profiles: Profiles, own: Sparse) -> Sparse:
    """Score users by the cosine between their profiles and `own`."""
    users, products = profiles.back(own, _BUDGET)
    return Sparse(users, products / (np.linalg.norm(own.values) * profiles.norms[users]))


def profiles_on(basis: Basis, graph: Graph) -> Profiles:
    """Give all users' ties or subjects, as `basis` says."""
    return graph.ties if basis == "profile" else graph.subjects


def profile_on(basis: Basis, graph: Graph, query_user: QueryUser) -> Sparse:
    """Give the query user's ties or subjects, as `basis` says."""
    return query_user.ties if basis == "profile" else graph.subjects.of(query_user.user)


class Alike:
    """The model that suggests the accounts whose profiles are most like the user's."""

    def __init__(self, graph: Graph, measure: Measure, basis: Basis) -> None:
        self._graph, self._measure, self._basis = graph, measure, basis

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        graph, basis = self._graph, self._basis
        alike = self._measure(profiles_on(basis, graph), profile_on(basis, graph, query_user))
        return within_three_hops(graph, query_user, alike, depth)


Method = Literal["hierarchical", "k-means"]

_DIMENSIONS = 32
# The hierarchy starts from small groups of users, since one over users would need all their distances.
_MOST_GROUPS, _USERS_A_GROUP = 400, 4
# Clusters merge until they are this far apart by cosine, so their number need not be known.
_DISTANCE = 0.6


class Clusters:
    """The model that suggests the most similar accounts within the user's cluster."""

    def __init__(self, graph: Graph, method: Method, basis: Basis) -> None:
        from sklearn.preprocessing import normalize

        self._graph, self._basis = graph, basis
        profiles = profiles_on(basis, graph).snapshot()
        members = np.flatnonzero(profiles.getnnz(axis=1))
        self._cluster_of = np.full(profiles.shape[0] + 1, -1, np.int32)  # the last is for later users
        self._is_empty = not len(members)
        if self._is_empty:
            return
        profiles = normalize(profiles[members])
        self._axes = singular_vectors(profiles, factors_for(profiles, _DIMENSIONS))
        groups = len(members) // _USERS_A_GROUP if method == "hierarchical" else np.sqrt(len(members) / 2)
        self._centres = _centres(normalize(profiles @ self._axes), int(np.clip(groups, 1, _MOST_GROUPS)))
        count = len(self._centres)
        self._merged = (
            _merged(self._centres) if method == "hierarchical" else np.arange(count, dtype=np.int32)
        )
        self._cluster_of[members] = self._merged[_nearest(profiles @ self._axes, self._centres)]

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        if self._is_empty:
            return NOTHING
        graph, basis = self._graph, self._basis
        own = profile_on(basis, graph, query_user)
        cluster = self._merged[products(self._centres, projected(own, self._axes)).argmax()]
        alike = cosine(profiles_on(basis, graph), own)
        inside = alike.where(self._cluster_of.take(alike.keys, mode="clip") == cluster)
        return within_three_hops(graph, query_user, inside, depth)


def _centres(points: Matrix, count: int) -> Matrix:
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.preprocessing import normalize

    with one_thread():
        centres = MiniBatchKMeans(count, n_init=1, random_state=0).fit(points).cluster_centers_
    return np.asarray(normalize(centres))


def _nearest(points: Matrix, centres: Matrix) -> Any:
    from sklearn.metrics import pairwise_distances_argmin

    with one_thread():
        return pairwise_distances_argmin(points, centres)  # centres have length 1, so this is by cosine


def _merged(centres: Matrix) -> Numbers:
    """Give each group's cluster, by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    if len(centres) < 2:
        return np.zeros(len(centres), np.int32)
    distances = pdist(centres, "sqeuclidean") / 2  # 1 − cosine, and defined for a centre of length 0
    return np.asarray(fcluster(linkage(distances, "average"), _DISTANCE, "distance"), np.int32)
