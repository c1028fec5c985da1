"""PureSVD (Cremonesi, Koren and Turrin, 2010): the user's ties, seen through the leading singular vectors."""

from simgraph.models.accounts.factors import factors_for, products, projected, singular_vectors
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import Seeker
from simgraph.models.accounts.sparse import Sparse, nonzero

_FACTORS = 64


class Svd:
    def __init__(self, graph: Graph) -> None:
        ties = graph.ties.snapshot()
        self._accounts = singular_vectors(ties, factors_for(ties, 2 * _FACTORS) // 2)

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        return nonzero(products(self._accounts, projected(seeker.ties, self._accounts)).clip(0))
