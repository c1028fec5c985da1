"""What everyone is sharing now."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.posts import MOST_REASONS, Context, Reader, Reason, Scored
from simgraph.network.arrays import Floats, Numbers, top_k
from simgraph.network.rows import END, START, RowArrays

# Rankings compare scores as float32, in which older shares than this would all count as none.
_MOST_HALVINGS = 100.0


class Trending:
    """Counts a post's shares, each halving in weight with each half-life. Costs the live shares."""

    serves_strangers = False

    def __init__(self, context: Context, half_life_seconds: float = 900) -> None:
        self._window, self._half_life = context.window, float(half_life_seconds)

    def score(self, reader: Reader, depth: int) -> Scored:
        window = self._window
        posts = window.live_posts()
        return Scored(*_heat(posts, window.sharers.arrays, window.now, self._half_life))

    def reasons(self, reader: Reader, posts: Numbers) -> list[Reason]:
        sharers = self._window.sharers
        return [Reason("trending", _latest(reader, post, sharers.keys(post))) for post in posts.tolist()]


def _latest(reader: Reader, post: int, sharers: Numbers) -> list[int]:
    """The last of the sharers who may be named."""
    times = reader.public_shares.column(sharers, post)
    (places,) = (reader.may_hear_of(sharers) & ~np.isnan(times)).nonzero()
    places = places[top_k(times[places], MOST_REASONS)]  # spares sorting all of a popular post's sharers
    latest: list[int] = sharers[places[np.argsort(-times[places], kind="stable")[:MOST_REASONS]]].tolist()
    return latest


@kernel
def _heat(live: Numbers, sharers: RowArrays, now: float, half_life: float) -> tuple[Numbers, Floats]:
    spans, _, times = sharers
    posts, heats, count = np.empty(len(live), np.int32), np.empty(len(live)), 0
    for post in live:
        heat = 0.0
        for i in range(spans[post, START], spans[post, END]):
            halvings = max(now - times[i], 0.0) / half_life
            heat += np.exp2(-halvings) if halvings < _MOST_HALVINGS else 2.0**-_MOST_HALVINGS / halvings
        if heat > 0:
            posts[count], heats[count] = post, heat
            count += 1
    return posts[:count], heats[:count]
