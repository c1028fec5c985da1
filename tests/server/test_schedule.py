"""What a server that takes over the schedule knows of the others' work."""

import asyncio
import time

import pytest

from graphs import send
from simgraph.jobs.rebuilding import rebuild
from simgraph.network.events import Event
from simgraph.server import job_process
from simgraph.server.follower import Follower
from simgraph.server.job_requests import FindBubbles, LearnTopics, Propagate
from simgraph.server.jobs import Jobs
from simgraph.server.scheduler import Planner
from simgraph.store import jobs, state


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


def test_topics_and_bubbles_are_renewed_once_they_exist_and_after_a_change(open_home):
    def planned(**settings):
        asyncio.run(follower.synchronise())
        planner = Planner(home.settings.model_copy(update=settings), follower)
        return [request and request.kind for request in map(planner.next_job, [None] * 3)]

    home = open_home(topic_hours=1e-15, rebuild_hours=0, train_hours=0, new_user_seconds=0)
    follower = Follower(home)
    now = int(time.time())
    send(home, Event("post", now, "a", "p", text="tea"), Event("retweet", now, "b", "p"))
    assert planned() == [None] * 3
    job_process.run(home, LearnTopics(kind="topics", count=7))
    job_process.run(home, FindBubbles(kind="bubbles", resolution=100))  # at which no two users join
    assert planned() == [None] * 3
    send(home, Event("follow", now, "a", target="b"))
    assert planned()[:2] == ["bubbles", "bubbles"]
    send(home, Event("post", now, "a", "q", text="tea"))
    assert planned() == ["topics", "bubbles", "topics"]
    assert planned(topic_hours=0) == planned(topic_hours=1) == [None] * 3

    for kind in "topics", "bubbles":  # a wrong clock dated the last runs, and the next ones die at once
        record = getattr(follower.stored, kind).model_copy(update={"began": time.time() + 10**8})
        state.set_state(home.database, **{kind: record.model_dump_json()})
    assert planned(topic_hours=1) == ["topics", "bubbles", None]
    job_process.run(home, Planner(home.settings, follower).next_job(None))
    assert state.read_state(home.database).topics.settings["count"] == 7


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
