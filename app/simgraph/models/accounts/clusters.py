"""The paper's clustering: the closest accounts in the user's own cluster, within three hops."""

from typing import Any, Literal

import numpy as np

from simgraph.models.accounts.alike import Basis, cosine, profile_on, profiles_on
from simgraph.models.accounts.factors import (
    Matrix,
    factors_for,
    one_thread,
    products,
    projected,
    singular_vectors,
)
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import Seeker
from simgraph.models.accounts.reach import within_three_hops
from simgraph.models.accounts.sparse import NOTHING, Sparse
from simgraph.network.arrays import Numbers

Method = Literal["hierarchical", "k-means"]

_DIMENSIONS = 32
# The hierarchy starts from small groups of users, since one over users would need all their distances.
_MOST_GROUPS, _USERS_A_GROUP = 400, 4
# Clusters merge until they are this far apart by cosine, so their number need not be known.
_DISTANCE = 0.6


class Clusters:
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

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        if self._is_empty:
            return NOTHING
        graph, basis = self._graph, self._basis
        own = profile_on(basis, graph, seeker)
        cluster = self._merged[products(self._centres, projected(own, self._axes)).argmax()]
        alike = cosine(profiles_on(basis, graph), own)
        inside = alike.where(self._cluster_of.take(alike.keys, mode="clip") == cluster)
        return within_three_hops(graph, seeker, inside, depth)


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
    """Each group's cluster, by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    if len(centres) < 2:
        return np.zeros(len(centres), np.int32)
    distances = pdist(centres, "sqeuclidean") / 2  # 1 − cosine, and defined for a centre of length 0
    return np.asarray(fcluster(linkage(distances, "average"), _DISTANCE, "distance"), np.int32)
