"""A network that only a trained ranker gets right."""

import numpy as np
import pandas as pd


def patient_network(posts=1500):
    """Posts are shared an hour after they appear: the blend, which likes the new, is wrong here."""
    rng = np.random.default_rng(0)
    times = 1_600_000_000 + 300 * np.arange(posts)
    ids = [f"p{n}" for n in range(posts)]
    users = [f"u{n}" for n in rng.integers(3000, size=posts)]
    authors = [f"w{n}" for n in range(posts)]
    return {
        # No one is new, so neither trust nor the page for newcomers plays a part.
        "follows": pd.DataFrame({"follower": sorted({*users, "w0"}), "followee": "silent"}),
        "users": pd.DataFrame({"user": authors, "joined": 1_500_000_000}),
        "posts": pd.DataFrame({"post": ids, "author": authors, "time": times}),
        "retweets": pd.DataFrame(
            {"user": users, "post": ids, "time": times + rng.integers(3500, 3700, posts)}
        ),
    }
