"""Bayesian inference along the follow graph, from binary feedback: shared, or not."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.posts import (
    MOST_REASONS,
    Context,
    PostFilter,
    PostModel,
    Reason,
    Scored,
    accounts_behind,
)
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Flags, Floats, Numbers, grown, top_k
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays
from simgraph.network.spreading import Spreader, summed

_MOST_HOPS = 3
# In each hop after the first. A very active reader's paths would otherwise take in the whole network.
_MOST_FOLLOWS = 100_000


class Bayes(PostModel):
    """Bayesian inference in which each follow u → v has a chance that u shares what v writes or shares.

    Chances multiply along a path, which goes no further once it is below `cutoff`. Paths count as
    independent evidence, so a post scores 1 − Π (1 − chance) over those to its author and its sharers.

    The chance of a follow is its posterior mean.
    """

    def __init__(
        self, context: Context, prior: float = 0.02, prior_weight: float = 300, cutoff: float = 0.05
    ) -> None:
        self._network, self._window, self._spreader = context.network, context.window, Spreader()
        self._prior, self._prior_weight, self._cutoff = prior, prior_weight, cutoff
        self._marks: Flags = np.zeros(0, np.bool_)
        self._network.share_index()  # built now, and not while a reader waits

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        by_account, count = self._evidence_by_account(post_filter), len(self._network.at)
        feedback = self._window.shared, self._window.written
        posts, evidence = summed(*(self._spreader.spread(*by_account, rows, count) for rows in feedback))
        return Scored(posts, -np.expm1(-evidence))

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        by_account = self._evidence_by_account(post_filter)
        authors = accounts_behind(post_filter, posts, *by_account, self._window.written)
        sharers = accounts_behind(post_filter, posts, *by_account, post_filter.public_shares)
        both = zip(authors, sharers, strict=True)
        return [Reason("bayes", list(dict.fromkeys(a + b))[:MOST_REASONS]) for a, b in both]

    def _evidence_by_account(self, post_filter: PostFilter) -> tuple[Numbers, Floats]:
        """Give the accounts whose feedback reaches the reader, each with −ln (1 − chance), which adds up."""
        accounts, chances = np.array([post_filter.user], np.int32), np.ones(1)
        hops: list[tuple[Numbers, Floats]] = []
        asked = accounts
        while len(accounts) and len(hops) < _MOST_HOPS:
            accounts, evidence = self._hop_to_followees(accounts, chances)
            hops.append((accounts, evidence))
            chances = -np.expm1(-evidence)
            onward = chances >= self._cutoff
            onward[onward] = ~np.isin(accounts[onward], asked)
            accounts, chances = self._affordable(accounts[onward], chances[onward])
            asked = np.concatenate([asked, accounts])
        return summed(*hops)

    def _affordable(self, accounts: Numbers, chances: Floats) -> tuple[Numbers, Floats]:
        """Keep the likeliest accounts whose follows stay within the cap, and as many again that tie."""
        keys = chances.astype(np.float32)
        follows = np.cumsum(self._network.follows.sizes(accounts[np.argsort(-keys)]))
        count = int(np.searchsorted(follows, _MOST_FOLLOWS, "right"))
        kept = top_k(keys, count, limit=2 * count)
        return accounts[kept], chances[kept]

    def _hop_to_followees(self, accounts: Numbers, chances: Floats) -> tuple[Numbers, Floats]:
        """Go one hop along follows, giving each followee with its summed −ln (1 − chance)."""
        network = self._network
        followees = network.follows.entries(accounts)[1]
        common, cited, trials = np.zeros((3, len(followees)))
        for shared, _, authors in network.all_shares():
            self._marks = grown(self._marks, len(authors))
            found = _agreements(accounts, network.follows.arrays, shared.arrays, authors, self._marks)
            common, cited, trials = common + found[0], cited + found[1], trials + shared.sizes(followees)
        trials += cited + self._prior_weight
        posterior = (common + cited + self._prior * self._prior_weight) / trials
        paths = np.repeat(chances, network.follows.sizes(accounts)) * posterior
        paths[network.suspended[followees]] = 0
        return summed((followees, -np.log1p(-paths)))


@kernel
def _agreements(
    users: Numbers, follows: RowArrays, shared: RowArrays, authors: Numbers, marks: Flags
) -> tuple[Floats, Floats]:
    """Count for each follow of these users the user's shares that the followee shared, and wrote.

    Both results are (follows,), in the order of `users` and their rows. `follows` and `shared` have a row for
    each user. `authors` and `marks` are indexed by post; `marks` is all false, and left so.
    """
    follow_spans, followees, _ = follows
    spans, posts, _ = shared
    count = 0
    for user in users:
        count += follow_spans[user, END] - follow_spans[user, START]
    common, cited, done = np.zeros(count), np.zeros(count), 0
    for user in users:
        first, own = follow_spans[user, START], posts[spans[user, START] : spans[user, END]]
        for post in own:
            marks[post] = True
            place = place_of(follow_spans, followees, user, authors[post])
            if place >= 0:
                cited[done + place - first] += 1
        for i in range(first, follow_spans[user, END]):
            both = 0
            for post in posts[spans[followees[i], START] : spans[followees[i], END]]:
                both += marks[np.uint32(post)]
            common[done + i - first] = both
        for post in own:
            marks[post] = False
        done += follow_spans[user, END] - first
    return common, cited
