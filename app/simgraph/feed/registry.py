"""The post models by name."""

from collections.abc import Callable

from simgraph.feed.model import Context, PostModel
from simgraph.feed.simgraph import SimGraph

MODELS: dict[str, Callable[[Context], PostModel]] = {
    "simgraph": SimGraph,
}
