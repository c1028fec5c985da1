"""Implicit alternating least squares (Hu, Koren and Volinsky, 2008), fitted by the `implicit` library."""

import numpy as np

from simgraph.accounts.factors import Matrix, factors_for, known, one_thread, products
from simgraph.accounts.graph import Graph
from simgraph.accounts.model import Seeker
from simgraph.accounts.sparse import Sparse, nonzero

_FACTORS, _ITERATIONS = 64, 8
# A tie of strength s is trusted 1 + _CONFIDENCE · s times as much as the lack of one.
_CONFIDENCE, _REGULARIZATION = 4.0, 35.0


class Als:
    def __init__(self, graph: Graph) -> None:
        self._accounts = _fitted(graph)
        self._gram = self._accounts.T @ self._accounts + _REGULARIZATION * np.eye(self._accounts.shape[1])

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        """Solves for the user's vector anew, so that a follow counts at once."""
        keys, strengths = known(seeker.ties, self._accounts)
        tied, extra = self._accounts[keys], _CONFIDENCE * strengths
        taste = np.linalg.solve(self._gram + (tied.T * extra) @ tied, (1 + extra) @ tied)
        return nonzero(products(self._accounts, taste.astype(np.float32)).clip(0))


def _fitted(graph: Graph) -> Matrix:
    from implicit.cpu.als import AlternatingLeastSquares

    trust = graph.ties.snapshot()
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
