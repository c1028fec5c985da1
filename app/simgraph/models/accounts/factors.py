"""What the models with dense vectors have in common."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simgraph.models.accounts.sparse import Sparse

Matrix = NDArray[np.float32]


def one_thread() -> AbstractContextManager[Any]:
    """A fit leaves the other cores to requests, and small products are slower in threads anyway.

    It reaches only the libraries that have been imported.
    """
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[Any] = threadpool_limits(1)
    return limit


def known(profile: Sparse, factors: Matrix) -> Sparse:
    """Without the accounts that came after the fit."""
    return profile.where(profile.keys < len(factors))


def projected(profile: Sparse, factors: Matrix) -> NDArray[np.float32]:
    keys, values = known(profile, factors)
    return values.astype(np.float32) @ factors[keys]


def products(factors: Matrix, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    # BLAS would wake its threads for this, which costs a busy server more than it saves.
    found: NDArray[np.float32] = np.einsum("af,f->a", factors, vector)
    return found


def singular_vectors(matrix: Any, count: int) -> Matrix:
    """The leading right singular vectors, as (columns, at most `count`)."""
    from sklearn.utils.extmath import randomized_svd

    if not matrix.nnz:
        return np.zeros((matrix.shape[1], 1), np.float32)
    with one_thread():
        vectors = randomized_svd(matrix, min(count, *matrix.shape), n_iter=4, random_state=0)[2]
    return np.ascontiguousarray(vectors.T, np.float32)


def factors_for(matrix: Any, most: int) -> int:
    """As many factors as there are users would only learn the matrix by heart."""
    return int(np.clip(np.sqrt(np.count_nonzero(matrix.getnnz(axis=1))), 2, most))
