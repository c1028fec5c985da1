"""What following only a circle costs its readers in hits, on a real set that is replayed as Bluesky's stream.

uv run python scripts/cost_of_circle.py TABLES [ACTS_A_DAY ...]

Shares come as likes. The readers are a twentieth of those who share, and bring their follows. That is
repeated with other readers. A fetched like counts from the time of its fetching.
"""

import math
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from simgraph.choices import LEAD
from simgraph.connectors.bluesky.circle import FEWEST_FOLLOWS, Budget, Circle
from simgraph.engine.filter import Filter
from simgraph.files.platforms.jetstream import LIKE, MICROS, POSTS, creation
from simgraph.jobs.offline import read_network
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.events import FOLLOWS, LIKES, RETWEETS
from simgraph.network.rows import Rows
from simgraph.replay.history import History, Shares
from simgraph.replay.replay import Replay, ReplaySettings, sampled
from simgraph.training.examples import stretches_of

QUERIES, ROUNDS, DAY, PLAN_SECONDS, FETCHED_LIKES = 500, 4, 86_400, 3_600, 30
SETTINGS = ReplaySettings(similarity=SimilaritySettings(candidates="cosharers"))


def sifted(history: History, readers: np.ndarray, acts_a_day: float) -> tuple[np.ndarray, np.ndarray]:
    """Give when the stream stores each share and learns of each post, which is infinite if it never does."""
    network, shares, circle = history.network, history.shares, Circle()
    circle.readers = dict.fromkeys(map(str, readers), 1.0)
    votes = Counter()
    for reader in readers:
        follows = network.follows.keys(reader)
        votes.update(dict.fromkeys(map(str, follows), 1 / max(len(follows), FEWEST_FOLLOWS)))
    published = np.flatnonzero(network.is_published & (network.author >= 0))
    acts = [(network.at[post], -1, network.author[post], post) for post in published]
    acts += zip(shares.times, range(len(shares.times)), shares.users, shares.posts, strict=True)
    stored, learned = np.full(len(shares.times), np.inf), np.full(len(network.at), np.inf)
    likers, likes, planned_at = defaultdict(list), defaultdict(list), -math.inf
    for place, (time, share, user, post) in enumerate(sorted(acts)):
        if place % 500 == 0 and time - planned_at >= PLAN_SECONDS:  # some sets have few acts an hour
            circle.plan(planned_at := time, Budget(acts_a_day / DAY, math.inf, 100_000), votes)
        author = network.author[post] if network.author[post] >= 0 else f"of-{post}"
        uri = f"at://{author}/{POSTS}/{post}"
        collection, record = (POSTS, {}) if share < 0 else (LIKE, {"subject": {"uri": uri}})
        if circle.keeps(creation(str(user), collection, "", int(time) * MICROS, record)):
            learned[post] = min(learned[post], time)
            if share >= 0:
                stored[share] = time
        if share >= 0:
            likers[uri].append(str(user))
            likes[str(user)].append(share)
        while circle.unasked:
            circle.note_likers(asked := circle.unasked.pop(), likers[asked][-100:])
        while circle.unread and circle.has_room_for_history(is_urgent=False):
            role, account = circle.unread.pop()
            for like in likes[account][-FETCHED_LIKES:] if role == "likes" else ():
                if time - shares.times[like] < SETTINGS.lifetime and stored[like] > time:
                    stored[like], learned[shares.posts[like]] = time, min(learned[shares.posts[like]], time)
                    circle.spend(1)
    return stored, learned


def hits(history: History, asked: Shares, learned: np.ndarray) -> list[bool]:
    replay, found = Replay(history, asked.times[0], SETTINGS), []
    engine, state = replay.engine, replay.state
    for query in replay.queries(asked):
        live = state.window.live_posts()
        unknown = live[learned[live] >= query.time]
        user = query.post_filter.user
        post_filter = Filter(state.network, state.window, user, settings=engine.settings, excluded=unknown)
        found.append(query.post in engine.rank(post_filter, "feed", 10).posts)
    return found


def main(tables: Path, budgets: list[float]) -> None:
    whole = History(read_network([tables]))
    sharers = np.random.default_rng(0).permutation(np.unique(whole.shares.users))
    rounds = [np.sort(some[:2_000]) for some in np.array_split(sharers, 20)[:ROUNDS]]
    last = next(stretches_of(whole, SETTINGS.lifetime, LEAD))
    pages = [sampled(last.part(np.isin(last.users, readers)), QUERIES, 0) for readers in rounds]
    best = [hit for asked in pages for hit in hits(whole, asked, np.full(len(whole.network.at), -np.inf))]
    print(f"{len(rounds[0])} readers a round, {len(best)} pages. With everything, hit@10 {np.mean(best):.3f}")
    for acts_a_day in budgets:
        found, kept = [], []
        for readers, asked in zip(rounds, pages, strict=True):
            stored, learned = sifted(whole, readers, acts_a_day)
            network = whole.before(math.inf)
            network.use_links(LIKES, Rows())
            network.set_links(RETWEETS, *whole.shares._replace(times=stored).part(stored < np.inf))
            network.set_links(FOLLOWS, *whole.network.follows.entries(readers))
            found += hits(History(network), asked, learned)
            kept.append(np.mean(stored < np.inf))
        print(f"{acts_a_day:,.0f} acts a day keep {np.mean(kept):.0%} of the shares:", end=" ")
        print(f"hit@10 {np.mean(found):.3f}, which is {np.mean(found) / np.mean(best):.2f} of that")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [float(budget) for budget in sys.argv[2:]] or [75_000])
