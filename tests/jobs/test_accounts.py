"""The command, the route and training, on a real Neo4j."""

import asyncio
import time
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest

import two_camps
from models.accounts.circles import frame, one_way_circles
from served import Server, event, eventually
from simgraph import progress
from simgraph.errors import NotFoundError
from simgraph.jobs.accounts.facts import facts_about, facts_in, facts_of, retweets_in_blocks
from simgraph.jobs.importing import import_tables
from simgraph.jobs.loading import load_network
from simgraph.jobs.offline import network_of, staged_offline
from simgraph.jobs.topics.learning import learn
from simgraph.server.follower import Follower
from simgraph.server.job_requests import Train
from simgraph.server.scheduler import Planner
from simgraph.server.service import LiveService
from simgraph.server.suggester import Suggester
from simgraph.store import log


def test_files_and_the_database_give_the_same_facts(home):
    now = int(time.time())
    posts = [("1", "a", now, "#Open", None, None), ("2", "b", now, "#secret", "1", "club")]
    frames = {
        "follows": pd.DataFrame({"follower": ["a", "b"], "followee": ["b", "c"], "weight": [2.5, None]}),
        "posts": pd.DataFrame(posts, columns=["post", "author", "time", "text", "reply_to", "group"]),
        "hashtags": pd.DataFrame({"user": ["c", "a"], "hashtag": ["tea", "open"]}),
    }
    import_tables(home, frames)
    with staged_offline(frames) as staged:
        network = network_of(staged)
        from_files = facts_of(staged, network)

    def named(entries, keys):
        return {
            (network.users[user], keys[key]): value
            for user, key, value in zip(*entries.summed(), strict=True)
        }

    for facts in from_files, facts_about(home, network, retweets_in_blocks(network)):
        assert named(facts.replies, network.users) == {("b", "a"): 1}
        assert named(facts.weights, network.users) == {("a", "b"): 2.5}
        assert named(facts.hashtags.entries, facts.hashtags.names) == {("a", "#open"): 2, ("c", "#tea"): 1}


def test_a_server_reads_the_same_topic_profiles_as_a_command(home):
    import_tables(home, two_camps.frames())
    learn(home, 2)
    network = load_network(home)
    served, loaded = facts_about(home, network, retweets_in_blocks(network)), facts_in(home, network)
    assert len(loaded.topics.entries.users) >= 2 * two_camps.MEMBERS
    assert np.array_equal(served.topics.entries, loaded.topics.entries)


def test_after_the_console_is_opened_the_first_suggestions_need_no_database(home, monkeypatch):
    import_tables(home, {"follows": frame([("a", "b"), ("b", "c")])})
    suggester = Suggester(home, Follower(home))

    async def first_suggestion():
        suggester.expect()
        await suggester._refresh()
        monkeypatch.setitem(vars(home), "database", None)
        return (await suggester.suggest("a", "blend", 1))[0]["user"]

    assert asyncio.run(first_suggestion()) == "c"
    monkeypatch.undo()


def test_a_servers_loads_show_no_progress_in_its_log(open_home):
    home = open_home(rebuild_hours=0, new_user_seconds=0)
    import_tables(home, {"follows": frame([("a", "b"), ("b", "c")])})
    service, terminal = LiveService(home), MagicMock()

    async def serve_and_reload():
        async with service.running():
            await service.suggester.suggest("a", "blend", 1)
            with progress.reporting_to(None):
                import_tables(home, {"follows": frame([("c", "late")])})
            while not await service.inspection.users(["late"]):
                await asyncio.sleep(0.05)

    with progress.reporting_to(terminal):
        asyncio.run(asyncio.wait_for(serve_and_reload(), 90))
    assert terminal.mock_calls == []


def test_the_command_and_a_server_agree_through_training_events_and_a_reload(
    home, simadmin, environment, tmp_path
):
    follows = one_way_circles()
    import_tables(
        home, {"follows": frame(follows), "users": pd.DataFrame({"user": ["a0"], "handle": ["Ada"]})}
    )

    def command(user="a5"):
        return {item["user"]: item["score"] for item in simadmin("who-to-follow", user, "--json")["items"]}

    def served(user="a5", limit=10):
        items = server.get(f"/v1/users/{user}/who-to-follow", limit=limit)["items"]
        return {item["user"]: item["score"] for item in items}

    server = Server(environment, tmp_path / "server.log")
    try:
        untrained = command()
        assert served() == pytest.approx(untrained, rel=1e-3)
        assert server.run_job(kind="train", model="blend")["result"]["blend"]["promoted"]
        assert served() == pytest.approx(command(), rel=1e-3) != untrained
        assert simadmin("train", "--model", "blend", "--rollback", "--json")["withdrawn"] == 1
        eventually(lambda: served() == pytest.approx(untrained, rel=1e-3))

        first, second, *_ = served()
        server.send(event("follow", "a5", target=first), event("dismiss", "a5", target=second))
        assert not {first, second} & served(limit=100).keys()
        server.send(event("follow", "x/y", target="z"), event("follow", "z", target="a0"))
        assert next(iter(served("x%2Fy"))) == "a0"

        log.announce(home.database, "reload")
        eventually(lambda: "reloaded" in server.log.read_text())
        server.send(event("block", "a0", target="x/y"))
        assert "a0" not in served("x%2Fy", 100)
        assert server.http.get("/v1/users/stranger/who-to-follow").status_code == 404
        assert server.http.get("/v1/users/a5/who-to-follow?model=feed").status_code == 422
    finally:
        server.stop()
    assert "followed by Ada" in simadmin("who-to-follow", "z")
    with pytest.raises(NotFoundError):
        command("stranger")


def test_the_schedule_trains_a_network_that_has_only_follows(open_home):
    home = open_home(train_hours=1e-12, new_user_seconds=0)
    import_tables(home, {"follows": frame([("a", "b")])})
    planner = Planner(home.settings, Follower(home))
    assert planner.next_job(None) == Train(kind="train", keep_rollbacks=True)
    assert planner.next_job(None) is None  # nothing has changed since
