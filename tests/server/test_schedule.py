"""What a server that takes over the schedule knows of the others' work."""

import asyncio
import time

import pytest

from graphs import send
from simgraph.jobs.rebuilding import rebuild
from simgraph.network.events import Event
from simgraph.server.follower import Follower
from simgraph.server.job_requests import Propagate
from simgraph.server.jobs import Jobs
from simgraph.server.scheduler import Planner
from simgraph.store import jobs


def share(home, user, post="p"):
    send(home, Event("retweet", int(time.time()), user, post))


def test_a_rebuild_by_anyone_covers_the_changes_before_it(open_home):
    home = open_home(rebuild_hours=1e-9, new_user_seconds=0)
    planner = Planner(home.settings, follower := Follower(home))
    share(home, "a")
    rebuild(home, engine="native")
    asyncio.run(follower.follow())
    assert planner.next_job(None) is None
    share(home, "b")
    asyncio.run(follower.follow())
    assert planner.next_job(None).kind == "rebuild"
    assert planner.next_job(None) is None


def test_newcomers_of_the_last_leaders_final_seconds_get_their_neighbours(open_home):
    home = open_home(rebuild_hours=0, new_user_seconds=1e-9)
    planner = Planner(home.settings, follower := Follower(home))
    for user in "ab":
        share(home, user)
        asyncio.run(follower.follow())
        planner.forget()
    assert planner.next_job(None).users == ["a", "b"]
    assert planner.next_job(None) is None


@pytest.mark.parametrize("ending", ["it ends", "its server dies"])
def test_the_schedule_waits_for_another_servers_job(home, ending):
    async def check():
        ours, theirs = (Jobs(home, Follower(home)) for _ in range(2))
        job = await theirs.start(Propagate(kind="propagate"))
        await ours.save()
        assert not ours.is_idle
        if ending == "it ends":
            jobs.save(home.database, job.id, job.model_dump_json(), has_ended=True)
        else:
            home.database.run("MATCH (job:SimGraphJob) SET job.saved = job.saved - 31000")
            assert (await ours.get(job.id)).state == "failed"
        await ours.save()
        assert ours.is_idle

    asyncio.run(check())
