"""The models with dense vectors: implicit ALS, PureSVD and a restricted Boltzmann machine."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.knn import followers_of
from simgraph.models.accounts.model import QueryUser
from simgraph.models.accounts.sparse import NOTHING, Sparse, nonzero, total

Matrix = NDArray[np.float32]


def one_thread() -> AbstractContextManager[Any]:
    """Limit the numerical libraries that have been imported to one thread.

    A fit then leaves the other cores to requests, and small products are slower in threads anyway.
    """
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[Any] = threadpool_limits(1)
    return limit


def known(profile: Sparse, factors: Matrix) -> Sparse:
    """Drop from a profile the accounts that came after the fit."""
    return profile.where(profile.keys < len(factors))


def projected(profile: Sparse, factors: Matrix) -> NDArray[np.float32]:
    """Project a profile onto (accounts, factors) vectors, giving a (factors,) vector."""
    keys, values = known(profile, factors)
    return values.astype(np.float32) @ factors[keys]


def products(factors: Matrix, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Multiply an (accounts, factors) matrix by a (factors,) vector."""
    # BLAS would wake its threads for this, which costs a busy server more than it saves.
    found: NDArray[np.float32] = np.einsum("af,f->a", factors, vector)
    return found


def singular_vectors(matrix: Any, count: int) -> Matrix:
    """Compute the leading right singular vectors, as (columns, at most `count`)."""
    from sklearn.utils.extmath import randomized_svd

    if not matrix.nnz:
        return np.zeros((matrix.shape[1], 1), np.float32)
    with one_thread():
        vectors = randomized_svd(matrix, min(count, *matrix.shape), n_iter=4, random_state=0)[2]
    return np.ascontiguousarray(vectors.T, np.float32)


def factors_for(matrix: Any, most: int) -> int:
    """Choose the number of factors: the square root of the users, from 2 to `most`.

    As many factors as there are users would only learn the matrix by heart.
    """
    return int(np.clip(np.sqrt(np.count_nonzero(matrix.getnnz(axis=1))), 2, most))


_FACTORS, _ITERATIONS = 64, 8
# A tie of strength s is trusted 1 + _CONFIDENCE · s times as much as the lack of one.
_CONFIDENCE, _REGULARIZATION = 4.0, 35.0
_BACKWARD = 0.5


class Als:
    """Implicit-feedback alternating least squares over the ties."""

    def __init__(self, graph: Graph) -> None:
        self._factors = _Factors(graph.ties.snapshot())

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        return self._factors.scores(query_user.ties)


class ContactsAls:
    """ALS over ties in both directions, so that a user's followers tell of their taste too."""

    def __init__(self, graph: Graph) -> None:
        ties = graph.ties.snapshot()
        self._ties, self._factors = graph.ties, _Factors((ties + _BACKWARD * ties.T).tocsr())

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        return self._factors.scores(
            total(query_user.ties, followers_of(self._ties, query_user.user).times(_BACKWARD))
        )


class _Factors:
    def __init__(self, ties: Any) -> None:
        self._accounts = _fitted(ties)
        gram = np.einsum("af,ag->fg", self._accounts, self._accounts)
        self._gram = gram + _REGULARIZATION * np.eye(len(gram))

    def scores(self, ties: Sparse) -> Sparse:
        """Score all accounts, solving for the user's vector anew so that a follow counts at once."""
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


_SVD_FACTORS = 64


class Svd:
    """PureSVD, which reconstructs the user's ties from the leading singular vectors."""

    def __init__(self, graph: Graph) -> None:
        ties = graph.ties.snapshot()
        self._accounts = singular_vectors(ties, factors_for(ties, 2 * _SVD_FACTORS) // 2)

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        return nonzero(products(self._accounts, projected(query_user.ties, self._accounts)).clip(0))


# Each step of the fit samples every visible unit, so only the most followed accounts get one.
_VISIBLE, _HIDDEN = 2_000, 64
_BATCH, _RATE = 32, 0.2
_FEWEST_STEPS, _MOST_STEPS, _EPOCHS = 300, 2_000, 60


class Rbm:
    """A restricted Boltzmann machine over the most followed accounts."""

    def __init__(self, graph: Graph) -> None:
        ties = graph.ties.snapshot().sign()
        followers = ties.getnnz(axis=0)
        most_followed = np.argsort(-followers, kind="stable")[: min(_VISIBLE, np.count_nonzero(followers))]
        self._accounts = most_followed.astype(np.int32)
        ties = ties[:, self._accounts]
        self._machine = _fitted_machine(ties[ties.getnnz(axis=1) > 0]) if ties.nnz else None

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        """Score each visible unit by its probability after one pass up and down."""
        from scipy.special import expit

        machine, is_tied = self._machine, query_user.ties.at(self._accounts) > 0
        if machine is None or not is_tied.any():
            return NOTHING
        hidden = expit(machine.components_[:, is_tied].sum(axis=1) + machine.intercept_hidden_)
        chances = expit(products(machine.components_.T, hidden) + machine.intercept_visible_)
        return Sparse(self._accounts, chances.astype(np.float64))


def _fitted_machine(ties: Any) -> Any:
    from scipy.special import logit
    from sklearn.neural_network import BernoulliRBM

    users, rng = ties.shape[0], np.random.default_rng(0)
    machine = BernoulliRBM(factors_for(ties, _HIDDEN), batch_size=_BATCH, random_state=0)
    # Starting each account at its popularity spares the hidden units learning that ties are rare.
    machine.intercept_visible_ = logit(ties.getnnz(axis=0) / (users + 1))
    machine.intercept_hidden_ = np.full(machine.n_components, -2.0)
    steps = int(np.clip(_EPOCHS * users // _BATCH, _FEWEST_STEPS, _MOST_STEPS))
    with one_thread():
        for step in range(steps):
            machine.learning_rate = _RATE * (1 - step / steps)
            machine.partial_fit(ties[rng.integers(users, size=_BATCH)].toarray())
    return machine
