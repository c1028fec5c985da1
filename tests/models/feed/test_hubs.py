"""The caps and short cuts that keep a request small on a large network."""

import numpy as np
import pytest

from simgraph.engine.engine import FeedOptions
from simgraph.engine.explanation import explain
from simgraph.network.events import Event
from small_world import HOUR, NOW, engine_of, follow, page, random_events, scores, share, write


@pytest.mark.parametrize("model", ["feed", "following"])
def test_a_hub_reads_the_followees_who_were_active_last(model):
    events = [follow("hub", f"f{n}") for n in range(9)]
    events += [write(f"f{n}", f"p{n}", (n + 1) * HOUR) for n in range(6)] + [share("f7", "shared")]
    whole, engine = scores(engine_of(events), model, "hub"), engine_of(events, max_followees=3)
    personal = {item["post"]: item["score"] for item in page(engine, model, "hub") if item["because"]}
    assert personal == pytest.approx({post: whole[post] for post in ("shared", "p0", "p1")})


def test_the_hottest_posts_that_pass_the_filter_fill_a_page():
    languages = ["en"] * 5 + ["de"] * 5
    engine = engine_of(
        [Event("post", NOW - n, f"u{n}", f"p{n}", lang=tag) for n, tag in enumerate(languages)],
        trend={"hottest": 2},
        max_fillers=3,
    )
    ranking = engine.rank(engine.filter_for(engine.user_number("u0"), ["de"]), "feed", 10)
    assert engine.state.network.posts.named(ranking.posts) == ["p5", "p6", "p7"]


@pytest.mark.parametrize("seed", range(3))
def test_an_explanation_has_the_score_that_solving_for_everyone_gives(seed):
    engine = engine_of(random_events(seed))
    network, checked = engine.state.network, 0
    for post in engine.state.window.live_posts()[:6].tolist():
        everyone = engine.state.scores.of_post(post)
        for user in np.flatnonzero((everyone > 0) & (everyone < 1)).tolist():
            found = explain(engine, network.users[user], network.posts[post], FeedOptions(model="simgraph"))
            if found["shown"]:
                assert found["simgraph_score"] == pytest.approx(everyone[user], rel=1e-12)
                checked += 1
    assert checked > 10
