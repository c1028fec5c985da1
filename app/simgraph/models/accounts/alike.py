"""The paper's collaborative filtering: the accounts most like the user, within three hops."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import Seeker
from simgraph.models.accounts.profiles import Profiles
from simgraph.models.accounts.reach import within_three_hops
from simgraph.models.accounts.sparse import Sparse

Basis = Literal["profile", "topics"]
Measure = Callable[[Profiles, Sparse], Sparse]

_BUDGET = 400_000


def jaccard(profiles: Profiles, own: Sparse) -> Sparse:
    """Σ min / Σ max, which is intersection over union where every value is 1."""
    users, common = profiles.back(own, _BUDGET, overlap=True)
    common = np.minimum(common, np.minimum(own.values.sum(), profiles.sums[users]))  # if it was sampled
    return Sparse(users, common / (own.values.sum() + profiles.sums[users] - common))


def cosine(profiles: Profiles, own: Sparse) -> Sparse:
    users, products = profiles.back(own, _BUDGET)
    return Sparse(users, products / (np.linalg.norm(own.values) * profiles.norms[users]))


def profiles_on(basis: Basis, graph: Graph) -> Profiles:
    return graph.ties if basis == "profile" else graph.subjects


def profile_on(basis: Basis, graph: Graph, seeker: Seeker) -> Sparse:
    return seeker.ties if basis == "profile" else graph.subjects.of(seeker.user)


class Alike:
    def __init__(self, graph: Graph, measure: Measure, basis: Basis) -> None:
        self._graph, self._measure, self._basis = graph, measure, basis

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        graph, basis = self._graph, self._basis
        alike = self._measure(profiles_on(basis, graph), profile_on(basis, graph, seeker))
        return within_three_hops(graph, seeker, alike, depth)
