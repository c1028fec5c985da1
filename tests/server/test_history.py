"""A server holds only the recent posts, and answers about older ones as if it held all."""

import asyncio
import csv
import time

import pytest

from graphs import facts_of, send
from served import event, eventually, retweet
from simgraph.engine.engine import FeedOptions
from simgraph.errors import NoRoomError
from simgraph.jobs import asking
from simgraph.jobs.importing import import_tables
from simgraph.jobs.loading import load_engine
from simgraph.network.events import Event
from simgraph.server.follower import Follower
from simgraph.store import erasure

NOW, DAY = int(time.time()), 86400
FORGETFUL = {"recent_posts": 0}


@pytest.fixture
def network(home):
    """Ann and Bob retweeted Cy's post a month ago. Now Cy has written another, and Bob has retweeted Di's."""
    send(
        home,
        Event("post", NOW - 30 * DAY, "cy", "old", text="green tea"),
        Event("post", NOW - 30 * DAY, "cy", "secret", text="green tea", group="club"),
        *(Event("retweet", NOW - 29 * DAY, user, "old") for user in ("ann", "bob")),
        Event("post", NOW, "cy", "new", text="black tea"),
        Event("post", NOW, "di", "other"),
        Event("retweet", NOW, "bob", "other"),
    )


def test_old_posts_are_read_back_when_they_are_named(open_home, network, start_server):
    with open_home(**FORGETFUL) as home:
        assert set(load_engine(home)[0].state.network.posts) == {"new", "other"}
        by_command = asking.recommend(home, "ann", options=FeedOptions(model="cf"))["items"]
        alike = [item["post"] for item in asking.more_like(home, "old", None)["items"]]
    server = start_server(**FORGETFUL)

    assert server.page("ann")["items"][0].items() >= {"post": "new", "source": "author"}.items()
    assert server.scores("ann", "cf") == {item["post"]: item["score"] for item in by_command}
    assert server.scores("ann", "cf").keys() == {"other"}

    assert [item["post"] for item in server.get("/v1/posts/old/similar")["items"]] == alike
    assert set(alike) == {"new", "other"}
    assert server.http.get("/v1/posts/secret/similar").status_code == 404
    assert server.get("/v1/users/ann/explanation", post="secret")["reason"] == "expired"
    ranked = server.http.post("/v1/users/ann/rank", json={"posts": ["old", "never"]}).json()
    assert ranked["left_out"] == {"old": "expired", "never": "unknown"}


def test_a_share_of_an_old_post_does_not_make_it_new_and_its_undoing_counts(network, start_server):
    server = start_server(**FORGETFUL)

    def source_of_new():
        return next(item["source"] for item in server.page("eve")["items"] if item["post"] == "new")

    server.send(retweet("eve", "old"))
    assert "old" not in server.scores("di", "trending") | server.scores("di", "feed")
    assert source_of_new() == "author"
    server.send(event("unretweet", "eve", post="old"))
    eventually(lambda: source_of_new() != "author")


def test_a_late_publication_keeps_what_was_known_of_the_post(open_home):
    async def story(home):
        send(home, Event("retweet", NOW - 30 * DAY, "ann", "p"), Event("hide", NOW, post="p"))
        send(home, Event("post", NOW, "cy", "later"))
        follower = Follower(home)
        assert follower.engine.state.network.find_post("p") is None
        send(home, Event("post", NOW, "cy", "p"))
        await follower.follow()
        return facts_of(follower.engine.state.network)

    with open_home(**FORGETFUL) as home:
        facts = asyncio.run(story(home))
    assert (facts["hidden"], list(facts["retweets"])) == ({"p"}, [("ann", "p")])


@pytest.mark.parametrize("settings", [{}, FORGETFUL])
def test_a_small_import_and_a_pruning_change_the_engine_in_place(open_home, network, tmp_path, settings):
    tables = {
        "users": [("user", "handle", "discoverable"), ("ann", "@ann", "false"), ("flo", "@flo", "")],
        "posts": [
            ("post", "author", "time", "text", "reply_to", "group"),
            ("answer", "flo", NOW, "more tea", "old", ""),
            ("new", "cy", NOW, "", "", "club"),
            ("timeless", "flo", "", "", "", ""),
        ],
        "follows": [("follower", "followee"), ("flo", "ann")],
        "retweets": [("user", "post", "time"), ("flo", "other", NOW), ("flo", "old", NOW)],
        "blocks": [("user", "target", "time"), ("bob", "flo", NOW)],
        "seen": [("user", "post", "time"), ("ann", "other", NOW)],
    }
    for name, rows in tables.items():
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)

    async def story(home):
        follower = Follower(home)
        engine, files = follower.engine, [tmp_path / f"{name}.csv" for name in tables]
        for change in (
            lambda: import_tables(home, files),
            lambda: erasure.prune(home.database, NOW - 20 * DAY),
        ):
            change()
            await follower.synchronise()
            assert follower.engine is engine
            running, fresh = engine.state.network, load_engine(home)[0].state.network
            assert facts_of(running) == facts_of(fresh)
            assert running.past.share_counts.sum() == fresh.past.share_counts.sum()
            assert facts_of(running)["blocks"]

    with open_home(**settings) as home:
        asyncio.run(story(home))


def test_old_shares_that_would_not_fit_are_refused_and_the_feed_goes_on(open_home, network):
    async def story(home):
        follower = Follower(home)
        engine, ann = follower.engine, follower.engine.user_number("ann")
        with pytest.raises(NoRoomError):
            await follower.answer(lambda: engine.page(engine.filter_for(ann), "cf", 10))
        assert await follower.answer(lambda: engine.page(engine.filter_for(ann), "feed", 10))

    with open_home(memory_mb=300, **FORGETFUL) as home:
        asyncio.run(story(home))
