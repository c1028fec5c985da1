"""The default model: a fixed mix of the others, corrected by trained trees where they have proved better."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simgraph.errors import InvalidInputError
from simgraph.models.accounts.alike import Alike, cosine, jaccard
from simgraph.models.accounts.factors import Als, Svd
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.knn import Knn
from simgraph.models.accounts.model import AccountModel, Popular, QueryUser
from simgraph.models.accounts.signals import FACTORS, FEATURES, AccountShortlist, Signals
from simgraph.models.accounts.sparse import Sparse
from simgraph.models.trees import Trees
from simgraph.network.arrays import Floats

PARTS: dict[str, Callable[[Graph], AccountModel]] = {
    "popular": Popular,
    "jaccard": lambda graph: Alike(graph, jaccard, "profile"),
    "cosine": lambda graph: Alike(graph, cosine, "profile"),
    "cosine-topics": lambda graph: Alike(graph, cosine, "topics"),
    "knn": Knn,
    "als": lambda graph: graph.fitted(Als),
    "svd": lambda graph: graph.fitted(Svd),
}
MIX, RANKER = "mix", "ranker"

# Factors are fitted at each load. Up to this many ties that takes a few seconds.
_MOST_TIES_TO_FACTOR = 500_000


@dataclass(frozen=True)
class BlendSettings:
    """What training chose: MIX, RANKER or one of PARTS. It holds nothing about any one user."""

    choice: str = MIX
    trees: str = ""
    features: tuple[str, ...] = ()
    with_factors: bool | None = None  # None leaves it to the size of the network

    def __post_init__(self) -> None:
        if self.choice not in (MIX, RANKER, *PARTS) or not set(self.features) <= set(FEATURES):
            raise InvalidInputError("Another version trained it. Run `simadmin train --model blend` again.")


def is_quick_to_factor(graph: Graph) -> bool:
    """Tell whether the graph is small enough to fit the factor models at each load."""
    return graph.ties.first_entries <= _MOST_TIES_TO_FACTOR


def prior(shortlist: AccountShortlist) -> Floats:
    """Give the log-odds of a follow that the trees start from."""
    return np.log(shortlist.mix + 0.01) - 3


class BlendScorer:
    """The scorer of a shortlist: the fixed mix, corrected by trees if the settings chose them."""

    def __init__(self, blend_settings: BlendSettings) -> None:
        columns = [FEATURES.index(feature) for feature in blend_settings.features]
        self._trees = Trees(blend_settings.trees, columns) if blend_settings.choice == RANKER else None

    def on(self, shortlist: AccountShortlist) -> Sparse:
        if self._trees is None:
            return Sparse(shortlist.accounts, shortlist.mix)
        log_odds = prior(shortlist) + self._trees.predict(shortlist.features)
        return Sparse(shortlist.accounts, 1 / (1 + np.exp(-log_odds)))


class Blend:
    """The model that training chose: the mix, the ranker, or one of PARTS alone."""

    def __init__(self, graph: Graph, blend_settings: BlendSettings) -> None:
        with_factors = (
            is_quick_to_factor(graph) if blend_settings.with_factors is None else blend_settings.with_factors
        )
        self._part = PARTS[blend_settings.choice](graph) if blend_settings.choice in PARTS else None
        self._signals = Signals(graph, with_factors=with_factors and not self._part)
        self._scorer = BlendScorer(blend_settings)

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        if self._part:
            return self._part.score(query_user, depth)
        return self._scorer.on(self._signals.shortlist(query_user))


def parts_of(graph: Graph, signals: Signals) -> dict[str, AccountModel]:
    """Build the models of PARTS, leaving out the factor models if `signals` has none."""
    return {name: make(graph) for name, make in PARTS.items() if signals.factors or name not in FACTORS}
