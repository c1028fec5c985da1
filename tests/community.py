"""A small community with a past, and what strangers do to it."""

import random
from itertools import permutations

from simgraph.network.events import Event
from small_world import HOUR, NOW, follow, share, write

MEMBERS = [f"m{n}" for n in range(60)]
YEAR = 365 * 24 * HOUR


def community(seed=0):
    """Members who follow a fifth of the others. Each has an old post and two of two days, all shared."""
    draw = random.Random(seed)
    events = [follow(user, other) for user in MEMBERS for other in draw.sample(MEMBERS, 12) if other != user]
    for author in MEMBERS:
        for post, age in (
            ("old", 200 * HOUR),
            *((n, draw.randrange(40 * HOUR, 70 * HOUR)) for n in range(2)),
        ):
            events.append(write(author, f"{author}/{post}", age))
            sharers = set(draw.sample(MEMBERS, draw.randrange(2, 4))) - {author}
            events += [share(user, f"{author}/{post}", age - 600) for user in sorted(sharers)]
    return events


def ring(size, *, ago=600, post="spam"):
    """Puppets that follow each other from `ago` on, and share a new post by the first."""
    puppets = [f"puppet{n}" for n in range(size)]
    events = [Event("follow", NOW - ago, user, target=other) for user, other in permutations(puppets, 2)]
    return [*events, write(puppets[0], post, 120), *(share(user, post, 60) for user in puppets[1:])]


def mark(*users, trusted=True):
    return [Event("user", NOW, user, trusted=trusted) for user in users]
