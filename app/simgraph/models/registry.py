"""The post models by name."""

from collections.abc import Callable

from simgraph.models.baselines.bayes import Bayes
from simgraph.models.baselines.cf import CollaborativeFiltering
from simgraph.models.baselines.following import Following
from simgraph.models.baselines.graphjet import GraphJet
from simgraph.models.baselines.trending import Trending
from simgraph.models.feed.model import Feed
from simgraph.models.posts import Context, PostModel
from simgraph.models.simgraph import SimGraph

MODELS: dict[str, Callable[[Context], PostModel]] = {
    "feed": Feed,
    "simgraph": SimGraph,
    "cf": CollaborativeFiltering,
    "bayes": Bayes,
    "graphjet": GraphJet,
    "trending": Trending,
    "following": Following,
}
