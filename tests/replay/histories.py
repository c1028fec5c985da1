"""Small histories, from frames."""

import numpy as np
import pandas as pd

from simgraph.jobs.offline import read_network
from simgraph.replay.history import History

T0 = 1_600_000_000
HOUR = 3600
DAY = 24 * HOUR

_COLUMNS = {
    "retweets": ["user", "post", "time"],
    "likes": ["user", "post", "time"],
    "posts": ["post", "author", "time"],
    "follows": ["follower", "followee", "time"],
}


def frames_of(**tables):
    """Times count from T0. Follows may leave theirs out."""
    frames = {
        name: pd.DataFrame(rows, columns=_COLUMNS[name][: len(rows[0])]) for name, rows in tables.items()
    }
    return {name: f.assign(time=f["time"] + T0) if "time" in f else f for name, f in frames.items()}


def history_of(**tables):
    return History(read_network(frames_of(**tables)))


def random_tables(seed, start=0, end=6 * DAY, tag=""):
    """Times are coarse, so that many events share their second."""
    rng = np.random.default_rng(seed)

    def user():
        return f"u{int(30 * rng.random() ** 2)}"

    def moment(low, high):
        return int(rng.integers(low // 600, high // 600)) * 600

    born = {f"{tag}p{post}": moment(start, end - HOUR) for post in range(60)}

    def shares(count):
        posts = rng.choice(list(born), count).tolist()
        return [(user(), post, moment(born[post], min(born[post] + DAY, end))) for post in posts]

    return {
        "posts": [(post, user(), time) for post, time in list(born.items())[::2]],
        "retweets": shares(500),
        "likes": shares(100),
        "follows": [
            (f"u{a}", f"u{b}", moment(start, end)) for a, b in rng.integers(30, size=(200, 2)) if a != b
        ],
    }
