"""A server's copy of the network: when it may answer, and by which clock."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from graphs import send, stored_edges
from simgraph.errors import UnavailableError
from simgraph.jobs.keys import create_key, revoke_key
from simgraph.jobs.rebuilding import rebuild
from simgraph.network.events import Event
from simgraph.server import clock, freshness, prob_export
from simgraph.server.follower import Follower
from simgraph.server.writer import EventWriter
from simgraph.store import log

NOW, DAY = int(time.time()), 86400


@pytest.fixture
def timers(monkeypatch):
    """The wall clock and the running time, as the clock and the freshness read them."""
    timers = SimpleNamespace(wall=NOW, running=100)
    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: timers.wall + timers.running))
    monkeypatch.setattr(clock, "uptime", lambda: timers.running)
    monkeypatch.setattr(freshness, "time", SimpleNamespace(monotonic=lambda: timers.running))
    return timers


def test_a_jump_of_the_clock_counts_only_once_it_has_lasted(timers):
    steady = clock.Clock()

    def days_ahead(days, seconds):
        timers.wall = NOW + days * DAY
        steady.now()
        timers.running += seconds
        return (steady.now() - timers.running - NOW) / DAY

    steps = [(4, 1), (0, 0), (-4, 1), (4, 599), (0, 0), (4, 601), (0, 0), (-9, 6), (0, 0)]
    assert [days_ahead(*step) for step in steps] == [0, 0, 0, 0, 0, 4, 0, -9, 0]


async def answers(follower):
    try:
        await follower.freshness.wait_while_behind()
    except UnavailableError:
        return False
    return True


def test_a_server_that_fell_off_the_log_answers_nothing_until_it_has_reloaded(home, timers):
    async def story():
        key = create_key(home, "site", "read")["key"].encode()
        send(home, Event("post", NOW, "a", "p"))
        follower = Follower(home)
        send(home, Event("delete_post", NOW, post="p"))
        revoke_key(home, "site")
        log.trim(home.database, seconds=0)
        timers.running += 70

        request = asyncio.create_task(answers(follower))  # before the server has heard of anything
        await follower.follow()
        assert (await request, follower.keyring.scope_of(key)) == (False, None)
        follower.freshness.is_connected = False
        assert not await answers(follower)
        await follower.follow()
        await follower.load()
        assert (await answers(follower), follower.engine.state.network.find_post("p")) == (True, None)

    asyncio.run(story())


@pytest.mark.parametrize(("kind", "serves_on"), [("reload", False), ("refresh", True)])
def test_a_slow_reload_stops_answers_only_if_it_may_withdraw_something(home, timers, kind, serves_on):
    async def story():
        follower, found = Follower(home), []
        log.announce(home.database, kind)
        for seconds in (0, 4, 2):
            timers.running += seconds
            await follower.follow()
            found.append(await answers(follower))
        await follower.load()
        assert [*found, await answers(follower)] == [True, True, serves_on, True]

    asyncio.run(story())


def test_changes_that_are_heard_of_and_not_applied_stop_answers_unless_neo4j_is_down(timers):
    state = freshness.Freshness()
    state.hear(seq=2, applied=1)
    timers.running += 6
    state.hear(seq=2, applied=1)
    with pytest.raises(UnavailableError, match="behind"):
        asyncio.run(state.wait_while_behind())
    state.is_connected = False
    assert state.state is freshness.FollowerState.CUT_OFF
    state.is_connected = True
    state.apply(2)
    assert state.state is freshness.FollowerState.CURRENT


def test_prob_is_right_after_a_reload_that_renumbers_users_during_a_sweep(home, monkeypatch):
    async def story():
        send(home, Event("user", NOW, "first"), *(Event("retweet", NOW, user, "p") for user in "ab"))
        send(home, Event("retweet", NOW, "b", "news"))
        rebuild(home, engine="native")
        follower, loop, holders = Follower(home), asyncio.get_running_loop(), prob_export.prob.holders
        writer = prob_export.ProbExport(home, follower, EventWriter(home, follower), lambda: True)

        async def reload():
            send(home, Event("delete_user", NOW, "first"), Event("unretweet", NOW, "b", "news"))
            log.announce(home.database, "reload")
            await follower.follow()
            await follower.load()

        def holders_beside_a_reload(database):
            monkeypatch.undo()
            asyncio.run_coroutine_threadsafe(reload(), loop).result()
            home.database.run("MATCH (a:User {id: 'a'}), (p:Post {id: 'news'}) CREATE (a)-[:PROB]->(p)")
            return holders(database)

        monkeypatch.setattr(prob_export.prob, "holders", holders_beside_a_reload)
        await writer.step()
        await writer.step()
        assert stored_edges(home, "PROB") == {}

    asyncio.run(story())
