"""The post models by name."""

from collections.abc import Callable

from simgraph.feed.bayes import Bayes
from simgraph.feed.cf import CollaborativeFiltering
from simgraph.feed.default.model import Feed
from simgraph.feed.following import Following
from simgraph.feed.graphjet import GraphJet
from simgraph.feed.model import Context, PostModel
from simgraph.feed.simgraph import SimGraph
from simgraph.feed.trending import Trending

MODELS: dict[str, Callable[[Context], PostModel]] = {
    "feed": Feed,
    "simgraph": SimGraph,
    "cf": CollaborativeFiltering,
    "bayes": Bayes,
    "graphjet": GraphJet,
    "trending": Trending,
    "following": Following,
}
