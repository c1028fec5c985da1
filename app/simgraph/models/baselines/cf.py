"""User-based collaborative filtering, over all pairs of users."""

from simgraph.models.posts import Context, PostModel, Reader, Reason, Scored, accounts_behind
from simgraph.models.settings import FeedSettings
from simgraph.models.similarity.pairs import similarities
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.spreading import Spreader


class CollaborativeFiltering(PostModel):
    """Sums, over a post's sharers, their similarity to the reader raised to `amplification`.

    The similarity is the paper's, taken afresh from all shares at each request.
    """

    def __init__(self, context: Context, amplification: float = 4) -> None:
        self._network, self._window = context.network, context.window
        self._amplification, self._spreader = amplification, Spreader()
        self._network.share_index()  # built now, and not while a reader waits

    def score(self, reader: Reader, depth: int, settings: FeedSettings) -> Scored:
        posts = len(self._network.at)
        return Scored(*self._spreader.spread(*self._peers(reader), self._window.shared, posts))

    def reasons(self, reader: Reader, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        found = accounts_behind(reader, posts, *self._peers(reader), reader.public_shares)
        return [Reason("cf", accounts) for accounts in found]

    def _peers(self, reader: Reader) -> tuple[Numbers, Floats]:
        peers, scores = similarities(self._network, reader.user, self._spreader)
        return peers, scores**self._amplification
