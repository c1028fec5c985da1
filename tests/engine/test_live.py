"""Whatever happens, a server that lived through it answers as a computation from nothing does."""

import asyncio
import os
import random
import threading
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import slow
from engine.feeds import feeds_of, slow_feeds
from graphs import facts_of, send, stored_edges
from simgraph.jobs.loading import load_engine
from simgraph.jobs.rebuilding import rebuild
from simgraph.models.feed import signals
from simgraph.models.registry import MODELS
from simgraph.network.events import ENGAGEMENTS, SHARES, Event
from simgraph.server.follower import Follower
from simgraph.server.warming import loaded_engine
from simgraph.store import erasure, log, state

EXAMPLES = 16 * int(os.environ.get("FUZZ_FACTOR", 1))
T0, HOUR, LIFETIME_HOURS = 1_600_000_000, 3600, 10
USERS, POSTS = [f"u{n}" for n in range(12)], [f"p{n}" for n in range(18)]
# The feed's features that hold a propagated score.
PROPAGATED = [signals.COLUMN[one] for one in (signals.PROPAGATION, signals.blend, signals.behind_best)]


class Step(NamedTuple):
    """The events come in one commit, with times that count from the step's own. A rebuild may follow.

    They may come during a reload, after the new engine has been read and before it serves.
    """

    hours_later: int
    events: list[Event]
    rebuilt: str | None
    during_reload: bool = False


def any_events(draw, count):
    return list(slow.random_events(draw, count, 0, 4 * HOUR, len(USERS), len(POSTS), erasures=False))


users, posts = st.sampled_from(USERS), st.sampled_from(POSTS)
ordinary = st.integers(0, 2**16).map(lambda seed: any_events(random.Random(seed), 5))
undoings = st.tuples(users, st.lists(posts, min_size=3, max_size=6)).map(
    lambda drawn: [Event(kind, 0, drawn[0], post) for post in drawn[1] for kind in ("unretweet", "unlike")]
)
erasures = st.one_of(
    users.map(lambda user: [Event("delete_user", 0, user)]),
    posts.map(lambda post: [Event("delete_post", 0, post=post)]),
)
runs = st.integers(0, 9).flatmap(lambda n: ordinary if n < 7 else undoings if n < 9 else erasures)
steps = st.builds(
    Step,
    hours_later=st.sampled_from([0, 1, 4]),
    events=st.lists(runs, min_size=1, max_size=6).map(lambda runs: [one for run in runs for one in run]),
    rebuilt=st.sampled_from([None, None, "everyone", "u0", "u1"]),
    during_reload=st.sampled_from([False, False, True]),
)


quick = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate] if EXAMPLES < 100 else [Phase.generate, Phase.shrink],
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@quick
@given(seed=st.integers(0, 2**16), story=st.lists(steps, min_size=2, max_size=5))
def test_a_live_engine_equals_a_computation_from_nothing(open_home, seed, story):
    exact, default = (open_home(lifetime_hours=LIFETIME_HOURS, **beta) for beta in ({"beta": 0}, {}))
    with exact, default:
        # An archive's clock is its newest event, so posts expire when the story says.
        exact.database.run("MATCH (n) WHERE NOT n:SimGraphState DETACH DELETE n")
        state.set_state(exact.database, clock="archive", newest=T0)
        beginning = Step(0, any_events(random.Random(seed), 120), "everyone")
        asyncio.run(live_through([beginning, *story], exact, default))


@pytest.mark.parametrize("seed", range(EXAMPLES // 4))
def test_a_server_that_forgets_equals_a_fresh_one(open_home, seed):
    with open_home(lifetime_hours=LIFETIME_HOURS, beta=0, recent_days=0, recent_posts=0) as home:
        state.set_state(home.database, clock="archive", newest=T0)
        asyncio.run(forget_and_compare(home, random.Random(seed)))


async def forget_and_compare(home, draw):
    """Each step has posts of its own, and names those of any earlier step too."""
    follower, most_slots = Follower(home), 0
    for step in range(8):
        now = T0 + 6 * HOUR * step
        events = [*any_events(draw, 60), Event("delete_post", 0, post=draw.choice(POSTS))]
        events = [event for event in events if event.type != "seen"]  # which a renewed post has lost
        send(home, *(in_step(event, step, draw)._replace(time=now + event.time) for event in events))
        if step == 1:
            rebuild(home, engine="native", wait_for_lock=True)
        await follower.synchronise()
        if step == 6:
            erasure.prune(home.database, T0 + 8 * HOUR)
        erasure.purge(home.database)
        await follower.synchronise()
        await follower.history.forget(follower.engine.state, follower.stored)
        await follower.synchronise()

        running, (fresh, _), (whole, _) = follower.engine, loaded_engine(home), load_engine(home, span="all")
        assert running.state.network.past.horizon == fresh.state.network.past.horizon
        assert past_of(running) == past_of(fresh)
        assert acts_of(running) == acts_of(fresh)
        for user in USERS:
            for model in MODELS:
                reference = whole if model in ("cf", "bayes", "affinity") else fresh
                page = page_of(reference, model, user, approximately=True)
                assert await follower.answer(partial(page_of, running, model, user)) == page, (model, user)
            features = {post: pytest.approx(row, rel=1e-5) for post, row in features_of(fresh, user).items()}
            assert features_of(running, user) == features
        running.state.use_old_shares(None)  # a server would read them again at its next pass
        most_slots = max(most_slots, len(running.state.network.posts))
    assert running.state.network.past.share_counts.any()
    assert most_slots < 8 * len(POSTS)


def in_step(event, step, draw):
    """A post keeps its author, as the past does not follow a change of an old post's."""
    names = {field: getattr(event, field) for field in ("post", "reply_to", "quote_of")}
    steps = {field: step if draw.random() < 0.8 else draw.randint(0, step) for field in names}
    author = USERS[POSTS.index(event.post or "p0") % len(USERS)]
    if event.kind.dates_a_post:
        event = event._replace(author=author) if event.kind.is_share else event._replace(user=author)
    return event._replace(**{field: post and f"{post}.{steps[field]}" for field, post in names.items()})


def acts_of(engine):
    facts = facts_of(engine.state.network)
    return {
        name: facts[name] for name in ("replies", "quotes", *(link.table for link in (*SHARES, *ENGAGEMENTS)))
    }


def past_of(engine):
    network, past = engine.state.network, engine.state.network.past
    return {
        id_: (
            sorted(
                (time, "" if author < 0 else network.users[author])
                for author, time in zip(*past.shares_of(user), strict=True)
            ),
            *(own[user] for own in (past.share_counts, past.first_act, past.last_act, past.is_author)),
        )
        for user, id_ in enumerate(network.users)
    }


async def live_through(story, exact, default):
    followers, now, compared = [Follower(exact), Follower(default)], T0, 0
    for step in story:
        now += step.hours_later * HOUR
        events = [event._replace(time=now + event.time) for event in step.events]
        if step.during_reload:
            await send_during_reload(exact, followers, events)
        else:
            send(exact, *events)
        erasure.purge(exact.database)
        if step.rebuilt:
            chosen = None if step.rebuilt == "everyone" else [step.rebuilt]
            rebuild(exact, engine="native", users=chosen, skip_unknown=True, wait_for_lock=True)
        for follower in followers:
            await follower.follow()
            await follower.load()
            await follower.settle()
            await follower.history.forget(follower.engine.state, follower.stored)
        fresh, _ = loaded_engine(exact)
        compared += compare(*(follower.engine for follower in followers), fresh, exact)
    assert compared, "no feed held anything"


async def send_during_reload(home, followers, events):
    read, resume = asyncio.Semaphore(0), threading.Event()
    loop = asyncio.get_running_loop()

    def held_back(home):
        loaded = loaded_engine(home)
        loop.call_soon_threadsafe(read.release)
        resume.wait()
        return loaded

    log.announce(home.database, "reload")
    loads = []
    with patch("simgraph.server.follower.loaded_engine", held_back):
        try:
            for follower in followers:
                await follower.follow()
                loads.append(asyncio.create_task(follower.load()))
                await asyncio.wait_for(read.acquire(), 90)
            send(home, *events)
            for follower in followers:
                await follower.follow()
        finally:
            resume.set()
    await asyncio.gather(*loads)


def compare(exact, default, fresh, home):
    facts, edges = facts_of(fresh.state.network), stored_edges(home, "SIMILAR")
    assert known_to(exact) == known_to(default) == known_to(fresh)
    expected = slow_feeds(facts, edges, fresh.state.window.now, home.settings.lifetime)
    assert feeds_of(exact, facts["users"]) == pytest.approx(expected, abs=1e-12)

    served, bound = feeds_of(default, facts["users"]), error_bound(edges)
    assert served.keys() <= expected.keys()
    assert {pair: served.get(pair, 0) for pair in expected} == pytest.approx(expected, abs=bound + 1e-12)

    assert page_of(exact, "feed", "a stranger") == page_of(fresh, "feed", "a stranger", approximately=True)
    for user in facts["users"]:
        assert similar_to(exact, user) == pytest.approx(similar_to(fresh, user))
        for model in MODELS:
            page = page_of(fresh, model, user, approximately=True)
            assert page_of(exact, model, user) == page, (model, user)
            if model not in ("simgraph", "feed"):
                assert page_of(default, model, user) == page, (model, user)
        features = {post: pytest.approx(row, rel=1e-5) for post, row in features_of(fresh, user).items()}
        assert features_of(default, user) == features
    return len(expected)


def known_to(engine):
    """A server lets go of the mere id of a post."""
    facts = facts_of(engine.state.network)
    return facts | {"posts": {id_: own for id_, own in facts["posts"].items() if any(own)}}


def error_bound(edges, beta=0.001):
    similarities = slow.grouped((user, (other, score)) for (user, other), score in edges.items())
    rho = max((np.mean([score for _, score in own]) for own in similarities.values()), default=0)
    return rho**2 * beta / (1 - rho)


def similar_to(engine, user):
    return {account["user"]: account["score"] for account in engine.similar(user, 100)}


def page_of(engine, model, user, approximately=False):
    reader = engine.filter_for(engine.user_number(user, or_nobody=model == "feed"), groups=["g"])
    items = engine.page(reader, model, 100)
    score = pytest.approx if approximately else float
    # Which of several equally strong accounts is named depends on their numbers, so reasons are only counted.
    return [
        (item["post"], score(item["score"]), item["source"], len(item["because"]))
        for item in items
        if item["score"] > 1e-13
    ]


def features_of(engine, user):
    """By post: all that the feed's indexes give a ranker, but for what beta may change."""
    _, head, features, _ = engine.pipeline("feed").model.shortlist(
        engine.filter_for(engine.user_number(user)), engine.settings
    )
    rows = np.delete(features, PROPAGATED, axis=1).tolist()
    return dict(zip(engine.state.network.posts.named(head), rows, strict=True))
