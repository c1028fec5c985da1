"""Every signal that the feed reads: its name, its meaning and its computation.

A signal's features take their columns from the order of this file. A trained ranker finds them by name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simgraph.compiled import kernel
from simgraph.models.feed.habits import Fit, log_ages
from simgraph.models.feed.trend import BURST, CREDITED, LAST, RANKERS_HALF_LIVES, TRUSTED, heat_now
from simgraph.models.posts import Context, Source
from simgraph.models.settings import Family, FeedSettings, Weights
from simgraph.network.arrays import Flags, Floats, Longs, Numbers
from simgraph.network.network import Network
from simgraph.network.rows import END, START, RowArrays
from simgraph.network.window import Window


@dataclass(frozen=True, eq=False)
class Signal:
    name: str
    family: Family
    meaning: str

    @property
    def features(self) -> list[str]:
        return [self.name]


@dataclass(frozen=True, eq=False)
class Blended(Signal):
    """A signal of every candidate, with a weight of its name in `FeedSettings.weights`."""

    source: Source


@dataclass(frozen=True, eq=False)
class Decaying(Blended):
    """A blended signal that has a feature, and a weight, for each of three time scales."""

    @property
    def features(self) -> list[str]:
        return [f"{self.name}_{scale}" for scale in ("short", "medium", "long")]


@dataclass(frozen=True, eq=False)
class FromAccounts(Decaying):
    """Sums, over a source's accounts that wrote or shared the post, their weight times the act's decay."""

    accounts: str  # a field of CandidateSources
    act: Literal["shared", "written"]  # a field of Window

    @property
    def is_tie(self) -> bool:
        """Whether the reader chose these accounts, who therefore need no trust."""
        return self.accounts in ("followees", "authors")


# These also bring their posts in as candidates.
# fmt: off
FROM_ACCOUNTS = (
    FromAccounts("neighbors_shared", "simgraph", "similar users shared it",
                 "simgraph", "neighbors", "shared"),
    FromAccounts("followees_wrote", "followees", "an account that you follow wrote it",
                 "following", "followees", "written"),
    FromAccounts("followees_shared", "followees", "accounts that you follow shared it",
                 "followees", "followees", "shared"),
    FromAccounts("authors_wrote", "authors", "you have engaged with its author",
                 "author", "authors", "written"),
    FromAccounts("borrowed_shared", "simgraph", "it is recommended to accounts that you follow",
                 "followees", "borrowed", "shared"),
    FromAccounts("leaders_shared", "companions", "it was shared by accounts that often find posts before you",
                 "cf", "leaders", "shared"),
    FromAccounts("peers_shared", "companions", "it was shared by accounts whose latest shares match yours",
                 "cf", "peers", "shared"),
)
# fmt: on

# A post's trend, times how far its sharers are those of the reader's latest posts. Its best are candidates.
COSHARERS_TREND = FromAccounts(
    "cosharers_trend",
    "companions",
    "it is gaining shares among accounts whose recent shares match yours",
    "cf",
    "cosharers",
    "shared",
)

# These weigh a post by its text, and decay with its age. They bring their posts in as candidates too.
FROM_CONTENT = (
    LIKENESS := Decaying("likeness", "content", "its words are like those of your interests", "content"),
    MENTIONS := Decaying("mentions_you", "content", "it mentions you", "mention"),
)

# The paper's score, as `Scores.of_user` gives it.
PROPAGATION = Blended("propagation", "simgraph", "it reaches you through similar users", "simgraph")


@dataclass(frozen=True, eq=False)
class OfPost(Decaying):
    """A signal that is the same for every reader.

    `fill(posts, rows, out, context, trend, settings)` writes each post's three features to its row of `out`.
    """

    fill: Callable[[Numbers, Longs, Floats, Context, Floats, FeedSettings], None]


def _heat(
    posts: Numbers, rows: Longs, out: Floats, context: Context, trend: Floats, settings: FeedSettings
) -> None:
    _fill_heat(posts, rows, out, trend, float(context.window.now), settings.trend.half_lives)


@kernel
def _fill_heat(
    posts: Numbers,
    rows: Longs,
    out: Floats,
    trend: Floats,
    now: float,
    half_lives: tuple[float, float, float],
) -> None:
    """Decay each trend to now. It grows as a root, so that the day's biggest post drowns nothing personal."""
    for i, post in enumerate(posts):
        quiet = max(now - trend[post, LAST], 0.0)
        for k in range(3):
            heat = trend[post, k]
            if heat:  # most posts have none
                heat *= np.exp2(-min(quiet / half_lives[k], 100.0))
                heat /= np.sqrt(1 + heat)
            out[rows[i], k] = heat


def _freshness(
    posts: Numbers, rows: Longs, out: Floats, context: Context, trend: Floats, settings: FeedSettings
) -> None:
    _fill_freshness(posts, rows, out, context.network.at, float(context.window.now), settings.time_scales)


@kernel
def _fill_freshness(
    posts: Numbers, rows: Longs, out: Floats, at: Floats, now: float, scales: tuple[float, float, float]
) -> None:
    """Write each post's decay by age to its row of `out` (candidates, 3). `at` is indexed by post."""
    for i, post in enumerate(posts):
        for k in range(3):
            out[rows[i], k] = decay(now - at[post], scales[k])


@kernel
def decay(age: float, scale: float) -> float:
    """Weigh evidence by its age: 1 / (1 + age / scale)²."""
    return (scale / (scale + max(age, 0.0))) ** 2


OF_POSTS = (
    HEAT := OfPost("heat", "trend", "it is being shared widely", "trending", _heat),
    FRESHNESS := OfPost("freshness", "timing", "it is new", "fresh", _freshness),
)
LEAST_BLEND = 1e-12
BLENDED: tuple[Blended, ...] = (*FROM_ACCOUNTS, COSHARERS_TREND, *FROM_CONTENT, PROPAGATION, *OF_POSTS)


class Head(NamedTuple):
    """What the ranker's own signals are computed from. The arrays have a row for each post, but `trend`."""

    network: Network
    window: Window
    trend: Floats  # `Trend.rows`
    user: int
    share_count: int  # the user's
    last_share: float  # the user's, or long ago
    posts: Numbers
    authors: Numbers  # NOBODY's row in every `Rows` is empty
    last_shared: Floats
    likeness: Floats  # to the user's interest profile
    is_mention: Flags
    hourly_heat: Floats  # the blended feature, which grows as a root
    affinity: Floats  # of the user for the author, decayed at the longest scale
    lift: Floats  # how far its sharers are those of the user's latest posts
    fit: Fit
    surge: Floats  # its heat now, at the longer of the ranker's half-lives
    all_surges: float  # of all candidates
    blend: Floats
    best_blend: float  # among all candidates


@dataclass(frozen=True, eq=False)
class ForRanker(Signal):
    compute: Callable[[Head], ArrayLike]


FOR_RANKER: list[ForRanker] = []


def _for_ranker(family: Family, meaning: str) -> Callable[[Callable[[Head], ArrayLike]], ForRanker]:
    """Make a function the signal of its name. It gives a value for each post, or one for all."""

    def register(compute: Callable[[Head], ArrayLike]) -> ForRanker:
        FOR_RANKER.append(ForRanker(compute.__name__, family, meaning, compute))
        return FOR_RANKER[-1]

    return register


@_for_ranker("trend", "how often it was shared")
def shares(head: Head) -> ArrayLike:
    return head.trend[:, CREDITED][head.posts]


@_for_ranker("trend", "how often established accounts shared it")
def credited_shares(head: Head) -> ArrayLike:
    return head.trend[:, TRUSTED][head.posts]


@_for_ranker("timing", "the time since it was last shared")
def quiet_for(head: Head) -> ArrayLike:
    return head.window.now - head.last_shared


@_for_ranker("timing", "the time since your last share")
def reader_idle_for(head: Head) -> ArrayLike:
    return head.window.now - head.last_share


@_for_ranker("timing", "whether it appeared after your last share")
def published_since_reader(head: Head) -> ArrayLike:
    return head.network.at.take(head.posts) - head.last_share


@_for_ranker("timing", "whether it was shared after your last share")
def shared_since_reader(head: Head) -> ArrayLike:
    return head.last_shared - head.last_share


@_for_ranker("authors", "how much you share")
def reader_shares(head: Head) -> ArrayLike:
    return head.share_count


@_for_ranker("followees", "how many accounts you follow")
def reader_follows(head: Head) -> ArrayLike:
    return head.network.follows.size(head.user)


@_for_ranker("authors", "how much its author posts")
def author_posts(head: Head) -> ArrayLike:
    return head.window.written.sizes(head.authors)


@_for_ranker("authors", "how widely its author's posts are shared")
def author_reach(head: Head) -> ArrayLike:
    return _mean_shares(head.authors, head.window.written.arrays, head.trend)


@kernel
def _mean_shares(authors: Numbers, written: RowArrays, trend: Floats) -> Floats:
    """Give each author's credited shares for a live post, counting one more post that has none."""
    spans, posts, _ = written
    means = np.zeros(len(authors))
    for i, author in enumerate(authors):
        for j in range(spans[author, START], spans[author, END]):
            means[i] += trend[posts[j], CREDITED]
        means[i] /= spans[author, END] - spans[author, START] + 1
    return means


@_for_ranker("followees", "how many accounts its author follows")
def author_follows(head: Head) -> ArrayLike:
    return head.network.follows.sizes(head.authors)


@_for_ranker("followees", "whether its author follows you")
def author_follows_reader(head: Head) -> ArrayLike:
    return ~np.isnan(head.network.follows.column(head.authors, head.user))


@_for_ranker("content", "how like your interests its words are")
def text_likeness(head: Head) -> ArrayLike:
    return head.likeness


@_for_ranker("content", "whether it mentions you")
def mentions_reader(head: Head) -> ArrayLike:
    return head.is_mention


@_for_ranker("content", "the length of its text")
def text_length(head: Head) -> ArrayLike:
    return head.window.terms.lengths.take(head.posts)


@_for_ranker("authors", "how many of its author's posts you pick")
def author_pick_rate(head: Head) -> ArrayLike:
    return head.affinity / (head.window.written.sizes(head.authors) + 1)


@_for_ranker("trend", "how much it was shared in the last minutes")
def burst(head: Head) -> ArrayLike:
    return heat_now(head.posts, head.trend, BURST, RANKERS_HALF_LIVES[0], float(head.window.now))


@_for_ranker("trend", "how much it was shared in the last half hour")
def surge(head: Head) -> ArrayLike:
    return head.surge


@_for_ranker("trend", "its part of all that was shared in the last half hour")
def surge_part(head: Head) -> ArrayLike:
    return head.surge / (head.all_surges + 1e-3)


@_for_ranker("trend", "whether it is gaining or fading")
def momentum(head: Head) -> ArrayLike:
    return (head.surge + 0.1) / (head.hourly_heat**2 + 0.4)


@_for_ranker("trend", "how much of its sharing came after your last share")
def part_shared_since_reader(head: Head) -> ArrayLike:
    return head.fit.shared_since


@_for_ranker("trend", "how much it was shared during your last visits")
def passed_over(head: Head) -> ArrayLike:
    return head.fit.passed_over


@_for_ranker("companions", "how far its sharers are those of your latest posts")
def cosharers_lift(head: Head) -> ArrayLike:
    return head.lift


@_for_ranker("companions", "how many shared it next after your latest posts")
def shared_next(head: Head) -> ArrayLike:
    return head.fit.next_shares


@_for_ranker("companions", "how many went on to it from what you shared just now")
def sequel(head: Head) -> ArrayLike:
    return head.fit.sequels


@_for_ranker("companions", "whether you usually follow its sharers after this long")
def leaders_due(head: Head) -> ArrayLike:
    return head.fit.due


@_for_ranker("companions", "whether you usually follow one of its sharers after this long")
def leader_most_due(head: Head) -> ArrayLike:
    return head.fit.most_due


@_for_ranker("timing", "the age of the posts that you usually share")
def reader_usual_age(head: Head) -> ArrayLike:
    return head.fit.usual_age


@_for_ranker("timing", "how much the age of the posts that you share varies")
def reader_age_spread(head: Head) -> ArrayLike:
    return head.fit.age_spread


@_for_ranker("timing", "its age beside that of the posts that you usually share")
def unusual_age(head: Head) -> ArrayLike:
    return (log_ages(head.window.now - head.network.at.take(head.posts)) - head.fit.usual_age) / (
        head.fit.age_spread + 0.5
    )


@_for_ranker("timing", "whether it is newer than the post that you shared last")
def newer_than_last(head: Head) -> ArrayLike:
    return head.network.at.take(head.posts) - head.fit.last_published


@_for_ranker("trend", "the popularity of the posts that you usually share")
def reader_usual_popularity(head: Head) -> ArrayLike:
    return head.fit.usual_popularity


@_for_ranker("trend", "its popularity beside that of the posts that you usually share")
def unusual_popularity(head: Head) -> ArrayLike:
    return np.log1p(head.trend[:, CREDITED][head.posts]) - head.fit.usual_popularity


@_for_ranker("simgraph", "the blend's own score")
def blend(head: Head) -> ArrayLike:
    return head.blend


@_for_ranker("simgraph", "how the blend compares it with your best post")
def behind_best(head: Head) -> ArrayLike:
    return head.blend / head.best_blend


SIGNALS: tuple[Signal, ...] = (*BLENDED, *FOR_RANKER)
FEATURES = [feature for signal in SIGNALS for feature in signal.features]
COLUMN = {signal: FEATURES.index(signal.features[0]) for signal in SIGNALS}  # of its first feature
BLENDED_AT = [signal for signal in BLENDED for _ in signal.features]  # by column


def blend_weights(weights: Weights) -> Floats:
    """Give a weight for each blended feature."""
    return np.hstack([getattr(weights, signal.name) for signal in BLENDED], dtype=np.float64)


def named_weights(by_feature: Floats) -> Weights:
    """Undo `blend_weights`."""
    parts = {
        signal.name: by_feature[COLUMN[signal] :][: len(signal.features)].squeeze() for signal in BLENDED
    }
    return Weights.model_validate({name: part.tolist() for name, part in parts.items()})


def family_factors(settings: FeedSettings) -> Floats:
    """Give for each blended feature the factor on its family."""
    return np.array([settings.family_weights.get(signal.family, 1) for signal in BLENDED_AT], np.float64)


def columns_of(families: frozenset[Family]) -> list[int]:
    """List the columns of these families' signals, but for those that only restate the blend."""
    chosen = (
        signal for signal in SIGNALS if signal.family in families and signal not in (blend, behind_best)
    )
    return [FEATURES.index(feature) for signal in chosen for feature in signal.features]
