"""The who-to-follow models by name."""

from collections.abc import Callable

from simgraph.errors import InvalidInputError
from simgraph.models.accounts.alike import Alike, Clusters, jaccard
from simgraph.models.accounts.blend import PARTS, Blend, BlendSettings
from simgraph.models.accounts.factors import Rbm
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import AccountModel
from simgraph.models.accounts.walks import SupervisedWalks

MODELS: dict[str, Callable[[Graph], AccountModel]] = {
    "blend": lambda graph: Blend(graph, BlendSettings()),
    **PARTS,
    "jaccard-topics": lambda graph: Alike(graph, jaccard, "topics"),
    "clusters": lambda graph: Clusters(graph, "hierarchical", "profile"),
    "clusters-topics": lambda graph: Clusters(graph, "hierarchical", "topics"),
    "kmeans": lambda graph: Clusters(graph, "k-means", "profile"),
    "kmeans-topics": lambda graph: Clusters(graph, "k-means", "topics"),
    "rbm": Rbm,
    "walks": SupervisedWalks,
}


def check_model(name: str) -> None:
    if name not in MODELS:
        raise InvalidInputError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")


def model_for(name: str, graph: Graph, blend_settings: BlendSettings) -> AccountModel:
    check_model(name)
    return Blend(graph, blend_settings) if name == "blend" else MODELS[name](graph)
