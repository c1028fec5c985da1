"""A restricted Boltzmann machine (Salakhutdinov, Mnih and Hinton, 2007), fitted by scikit-learn."""

from typing import Any

import numpy as np

from simgraph.models.accounts.factors import factors_for, one_thread, products
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import Seeker
from simgraph.models.accounts.sparse import NOTHING, Sparse

# Each step of the fit samples every visible unit, so only the most followed accounts get one.
_VISIBLE, _HIDDEN = 2_000, 64
_BATCH, _RATE = 32, 0.2
_FEWEST_STEPS, _MOST_STEPS, _EPOCHS = 300, 2_000, 60


class Rbm:
    def __init__(self, graph: Graph) -> None:
        ties = graph.ties.snapshot().sign()
        followers = ties.getnnz(axis=0)
        most_followed = np.argsort(-followers, kind="stable")[: min(_VISIBLE, np.count_nonzero(followers))]
        self._accounts = most_followed.astype(np.int32)
        ties = ties[:, self._accounts]
        self._machine = _fitted(ties[ties.getnnz(axis=1) > 0]) if ties.nnz else None

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        """The chance of each visible unit after one pass up and down."""
        from scipy.special import expit

        machine, is_tied = self._machine, seeker.ties.at(self._accounts) > 0
        if machine is None or not is_tied.any():
            return NOTHING
        hidden = expit(machine.components_[:, is_tied].sum(axis=1) + machine.intercept_hidden_)
        chances = expit(products(machine.components_.T, hidden) + machine.intercept_visible_)
        return Sparse(self._accounts, chances.astype(np.float64))


def _fitted(ties: Any) -> Any:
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
