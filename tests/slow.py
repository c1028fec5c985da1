"""Slow, obvious versions of what the product does quickly, and random networks to compare them on."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from simgraph.network.events import LINKS, SNOOZES, Event

# Their order by code point is not their order in UTF-16, in a dictionary or as numbers.
AWKWARD_IDS = ["007", "7", "10", "NA", "Z", "a", "é", "\uff5e", "\U0001f600"]


def similar_edges(shares, follows, old, strategy="scratch", candidates="follows", tau=0.0, max_neighbors=50):
    """{(user, neighbour): score}, from sets of (user, post) and (follower, followee) and the old edges."""
    if strategy == "keep":
        return old
    posts_of, followees, neighbors = grouped(shares), grouped(follows), grouped(old)
    sharers_of = grouped((post, user) for user, post in shares)
    edges = {}
    for user, posts in sorted(posts_of.items()):
        cosharers = set().union(*(sharers_of[post] for post in posts)) - {user}
        if strategy == "update":
            near = neighbors[user]
        elif strategy == "crossfold" and neighbors[user]:
            near = two_hops(neighbors, user)
        else:
            near = two_hops(followees, user) if candidates == "follows" else cosharers
        scores = {
            other: sum(round(2**32 / math.log(1 + len(sharers_of[post]))) for post in posts & posts_of[other])
            / 2**32
            / len(posts | posts_of[other])
            for other in cosharers & near
        }
        best = sorted(
            (other for other in scores if scores[other] >= tau), key=lambda other: (-scores[other], other)
        )
        edges |= {(user, other): scores[other] for other in best[:max_neighbors]}
    return edges


def grouped(pairs):
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return groups


def two_hops(graph, user):
    return graph[user].union(*(graph[other] for other in graph[user]))


def exact_scores(edges, sharers):
    """{user: probability} for one post, by a direct solve of the paper's linear system."""
    users = sorted({user for pair in edges for user in pair} | set(sharers))
    number, degree = {user: n for n, user in enumerate(users)}, Counter(user for user, _ in edges)
    matrix = sparse.lil_array((len(users), len(users)))
    matrix.setdiag(1)
    for (user, other), score in edges.items():
        if user not in sharers:
            matrix[number[user], number[other]] = -score / degree[user]
    solution = np.atleast_1d(spsolve(matrix.tocsc(), np.array([float(user in sharers) for user in users])))
    return dict(zip(users, solution.tolist(), strict=True))


def random_network(seed, users=25, posts=30, shares=110, follows=45):
    """Sets of (user, post) and (follower, followee); small enough for many ties."""
    draw = random.Random(seed)
    ids = AWKWARD_IDS + [f"u{n}" for n in range(users - len(AWKWARD_IDS))]
    return (
        {(draw.choice(ids), f"p{draw.randrange(posts)}") for _ in range(shares)},
        {(draw.choice(ids), draw.choice(ids)) for _ in range(follows)},
    )


def random_events(draw, count, now, spread, users=12, posts=14, erasures=True):
    """Events of every type, in no order of time, with repeats and undoings of what never was."""
    kinds = (
        ["retweet"] * 14 + ["like", "post", "unretweet"] * 4 + ["user", "hide", "unhide", "opt_out", "opt_in"]
    )
    kinds += ["suspend", "unsuspend", "unsuspend"]
    kinds += [kind for link in LINKS if link is not SNOOZES for kind in (link.event, link.undo_event) if kind]
    to_users = {kind for link in LINKS if link.to == "user" for kind in (link.event, link.undo_event)}
    for _ in range(count):
        kind = draw.choice(["delete_user", "delete_post"] if erasures and draw.random() < 0.015 else kinds)
        user, other = (f"u{draw.randrange(users)}" for _ in range(2))
        post, parent = (f"p{draw.randrange(posts)}" for _ in range(2))
        event = Event(kind, now - draw.randrange(spread))
        if kind in to_users:
            yield event._replace(user=user, target=other)
        elif kind == "user":
            joined, trusted = draw.choice([None, event.time]), draw.choice([None, False, True])
            yield event._replace(
                user=user,
                handle=draw.choice([None, f"@{other}"]),
                joined=joined,
                trusted=trusted,
                discoverable=draw.choice([None, None, True, True, False]),
                interests=draw.choice([None, (), ("tea", "#a")]),
            )
        elif kind in ("opt_out", "opt_in", "suspend", "unsuspend", "delete_user"):
            yield event._replace(user=user)
        elif kind in ("hide", "unhide", "delete_post"):
            yield event._replace(post=post)
        elif kind == "post":
            choices = {
                "lang": ["en", "pt-BR"],
                "group": [None, None, "g"],
                "reply_to": [parent],
                "quote_of": [None, f"p{draw.randrange(posts)}"],
                "text": ["#a b", "=c", f"green tea for @{other}", "tea leaves"],
                "hashtags": [None, (), ("tea",)],
                "sensitive": [None, False, False, True],
                "visibility": [None, "public", "public", "followers"],
            }
            extras = {name: draw.choice([None, *values]) for name, values in choices.items()}
            extras["ungroup"] = None if extras["group"] else draw.choice([None, None, True])
            yield event._replace(user=user, post=post, dated=draw.random() < 0.7, **extras)
        else:
            yield event._replace(
                user=user,
                post=post,
                author=draw.choice([None, other]) if kind == "retweet" else None,
                awaits_post=kind in ("retweet", "like") and draw.random() < 0.5,
            )
