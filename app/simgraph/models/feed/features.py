"""The rows that the ranker reads, in training and in serving alike."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.feed import signals
from simgraph.models.feed.candidates import Candidates
from simgraph.models.feed.trend import LAST, SHARES, Trend
from simgraph.models.posts import Context
from simgraph.models.trees import Features
from simgraph.network.arrays import Floats, Longs, Numbers
from simgraph.network.network import NOBODY
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays

_DETAILS = signals.column_of(signals.DETAILS[0])
_NEVER = 1e9


def features_of(context: Context, trend: Trend, user: int, candidates: Candidates, places: Longs) -> Features:
    """(posts, signals.FEATURES). Single precision also rounds away the order in which sums were taken."""
    network, window = context.network, context.window
    features = np.empty((len(places), len(signals.FEATURES)), np.float32)
    features[:, :_DETAILS] = candidates.table.take(candidates.rows.take(places), axis=0)
    _add_details(
        features[:, _DETAILS:],
        user,
        candidates.posts.take(places),
        float(window.now),
        network.at,
        network.author,
        trend.rows,
        window.sharers.arrays[0],
        network.share_index()[0].arrays,
        network.follows.arrays,
        window.written.arrays,
    )
    features[:, -2] = blend = candidates.blend.take(places)
    features[:, -1] = blend / candidates.blend.max(initial=0)
    return features


@kernel
def _add_details(
    details: Features,
    user: int,
    posts: Numbers,
    now: float,
    at: Floats,
    authors: Numbers,
    trend: Floats,
    sharer_spans: Longs,
    shared: RowArrays,
    follows: RowArrays,
    written: RowArrays,
) -> None:
    """Fill the columns of signals.DETAILS, in that order. The last row of each `Rows` is NOBODY's: empty."""
    shared_spans, _, share_times = shared
    follow_spans, followees, _ = follows
    written_spans, written_posts, _ = written
    last_share = now - _NEVER
    for j in range(shared_spans[user, START], shared_spans[user, END]):
        last_share = max(last_share, share_times[j])
    for i in range(len(posts)):
        post, author, row, reach = posts[i], authors[posts[i]], details[i], 0.0
        for j in range(written_spans[author, START], written_spans[author, END]):
            reach += trend[written_posts[j], SHARES]
        row[0], row[1] = sharer_spans[post, END] - sharer_spans[post, START], trend[post, SHARES]
        row[2], row[3] = now - trend[post, LAST], now - last_share
        row[4], row[5] = at[post] - last_share, trend[post, LAST] - last_share
        row[6] = shared_spans[user, END] - shared_spans[user, START]
        row[7] = follow_spans[user, END] - follow_spans[user, START]
        row[8] = written_spans[author, END] - written_spans[author, START]
        row[9] = reach / (row[8] + 1)
        row[10] = follow_spans[author, END] - follow_spans[author, START]
        row[11] = author != NOBODY and place_of(follow_spans, followees, author, user) >= 0
