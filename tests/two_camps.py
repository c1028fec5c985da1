"""A small network of gardeners and astronomers, who follow their own kind and write of their own things."""

import time

import numpy as np
import pandas as pd

WORDS = {
    "g": [
        "compost",
        "tomato",
        "seedling",
        "mulch",
        "pruning",
        "orchard",
        "trowel",
        "harvest",
        "weeds",
        "soil",
    ],
    "a": [
        "nebula",
        "comet",
        "telescope",
        "orbit",
        "galaxy",
        "eclipse",
        "quasar",
        "meteor",
        "lunar",
        "pulsar",
    ],
}
STORY = "Breaking: the old harbour bridge has collapsed into the river after the night's storm"
MEMBERS = 8


def text_of(camp, rng):
    filler = ["".join(rng.choice(list("bcdfghjklmnpqrstvwxz"), 7)) for _ in range(4)]
    return " ".join(["the", *rng.choice(WORDS[camp], 4, replace=False), "and", *filler])


def frames(seed=0):
    """Users g0, g1, ... and a0, a1, ...; posts gp0, ... and ap0, ...; and s0 to s4, which tell one story."""
    rng, start = np.random.default_rng(seed), int(time.time()) - 7200
    users = {camp: [f"{camp}{number}" for number in range(MEMBERS)] for camp in WORDS}
    follows = [(a, b) for own in users.values() for a in own for b in own if a != b] + [("g0", "a0")]
    posts = [
        (f"{camp}p{number}", own[number % MEMBERS], start + 60 * number, text_of(camp, rng))
        for camp, own in users.items()
        for number in range(40)
    ]
    retweets = [
        (user, post, at + int(rng.integers(60, 3000)))
        for post, author, at, _ in posts
        for user in rng.choice(users[author[0]], 3, replace=False).tolist()
        if user != author
    ]
    posts += [(f"s{number}", f"g{number + 1}", start + number, STORY + "!" * number) for number in range(5)]
    retweets += [("a1", "s0", start + 90), ("a1", "s2", start + 95), ("g7", "s1", start + 99)]
    return {
        "follows": pd.DataFrame(follows, columns=["follower", "followee"]),
        "posts": pd.DataFrame(posts, columns=["post", "author", "time", "text"]),
        "retweets": pd.DataFrame(retweets, columns=["user", "post", "time"]),
    }
