"""Implicit alternating least squares (Hu, Koren and Volinsky, 2008), fitted by the `implicit` library."""

from typing import Any

import numpy as np

from simgraph.models.accounts.factors import Matrix, factors_for, known, one_thread, products
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.knn import followers_of
from simgraph.models.accounts.model import Seeker
from simgraph.models.accounts.sparse import Sparse, nonzero, total

_FACTORS, _ITERATIONS = 64, 8
# A tie of strength s is trusted 1 + _CONFIDENCE · s times as much as the lack of one.
_CONFIDENCE, _REGULARIZATION = 4.0, 35.0
_BACKWARD = 0.5


class Als:
    def __init__(self, graph: Graph) -> None:
        self._factors = _Factors(graph.ties.snapshot())

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        return self._factors.scores(seeker.ties)


class ContactsAls:
    """Ties count in both directions, so that a user's followers tell of their taste too."""

    def __init__(self, graph: Graph) -> None:
        ties = graph.ties.snapshot()
        self._ties, self._factors = graph.ties, _Factors((ties + _BACKWARD * ties.T).tocsr())

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        return self._factors.scores(
            total(seeker.ties, followers_of(self._ties, seeker.user).times(_BACKWARD))
        )


class _Factors:
    def __init__(self, ties: Any) -> None:
        self._accounts = _fitted(ties)
        gram = np.einsum("af,ag->fg", self._accounts, self._accounts)
        self._gram = gram + _REGULARIZATION * np.eye(len(gram))

    def scores(self, ties: Sparse) -> Sparse:
        """Solves for the user's vector anew, so that a follow counts at once."""
        keys, strengths = known(ties, self._accounts)
        tied, extra = self._accounts[keys], _CONFIDENCE * strengths
        gram = self._gram + np.einsum("af,ag->fg", tied * extra[:, None].astype(np.float32), tied)
        taste = np.linalg.solve(gram, (1 + extra) @ tied)
        return nonzero(products(self._accounts, taste.astype(np.float32)).clip(0))


def _fitted(trust: Any) -> Matrix:
    from implicit.cpu.als import AlternatingLeastSquares

    if not trust.nnz:
        return np.zeros((trust.shape[1], 1), np.float32)
    trust.data = 1 + _CONFIDENCE * trust.data
    with one_thread():
        model = AlternatingLeastSquares(
            factors_for(trust, _FACTORS),
            _REGULARIZATION,
            iterations=_ITERATIONS,
            num_threads=1,
            random_state=0,
        )
        model.fit(trust, show_progress=False)
    return np.asarray(model.item_factors)
