"""A feed's boosts and demotions of authors and hashtags."""

import numpy as np

from simgraph.models.posts import Context
from simgraph.models.settings import Boosts
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers
from simgraph.network.terms import hashtag_term


class Boosted:
    """The live `posts` that some boosts apply to, sorted, and their `factors`. Several multiply."""

    def __init__(self, context: Context, boosts: Boosts) -> None:
        self.posts, self.factors = NO_NUMBERS, NO_FLOATS
        if not (boosts.authors or boosts.hashtags):
            return
        find, window = context.network.find_user, context.window
        authors = ((find(id_), factor) for id_, factor in boosts.authors.items())
        found = [(window.written.keys(author), factor) for author, factor in authors if author is not None]
        found += [
            (window.terms.posts_with(hashtag_term(tag)), factor) for tag, factor in boosts.hashtags.items()
        ]
        if found:
            posts, factors = zip(*found, strict=True)
            self.posts, places = np.unique(np.concatenate(posts), return_inverse=True)
            self.factors = np.ones(len(self.posts))
            np.multiply.at(self.factors, places, np.repeat(factors, list(map(len, posts))))
            self.factors.clip(1e-6, 1e6, out=self.factors)

    def of(self, posts: Numbers) -> Floats:
        """Give each post's factor, which is 1 for most."""
        if not len(self.posts):
            return np.ones(len(posts))
        places = self.posts.searchsorted(posts).clip(max=len(self.posts) - 1)
        return np.where(self.posts[places] == posts, self.factors[places], 1.0)
