"""The who-to-follow models by name."""

from collections.abc import Callable

from simgraph.errors import InvalidInputError
from simgraph.models.accounts.alike import Alike, jaccard
from simgraph.models.accounts.blend import PARTS, Blend, Recipe
from simgraph.models.accounts.clusters import Clusters
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import AccountModel
from simgraph.models.accounts.rbm import Rbm
from simgraph.models.accounts.walks import SupervisedWalks

MODELS: dict[str, Callable[[Graph], AccountModel]] = {
    "blend": lambda graph: Blend(graph, Recipe()),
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


def model_for(name: str, graph: Graph, recipe: Recipe) -> AccountModel:
    check_model(name)
    return Blend(graph, recipe) if name == "blend" else MODELS[name](graph)
