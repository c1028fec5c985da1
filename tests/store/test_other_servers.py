"""A Neo4j that is set up otherwise than the home's own: short of patience and memory, and with GDS barred."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from neo4j.exceptions import Neo4jError

from bare_driver import query as unpinned
from graphs import send
from neo4j_fixtures import own_home
from simgraph.errors import InvalidInputError, UnavailableError
from simgraph.jobs.rebuilding import rebuild
from simgraph.jobs.topics.bubbles import IN_MEMORY, find_bubbles
from simgraph.localdb import config
from simgraph.localdb.browser import explorations
from simgraph.network.events import Event
from simgraph.server.follower import Follower
from simgraph.server.writer import EventWriter
from simgraph.store import state
from simgraph.store.database import retrying
from simgraph.store.events import Submission
from simgraph.store.queries import query

NOW = 1_600_000_000
SETTINGS = {
    "db.lock.acquisition.timeout": "100ms",
    "db.memory.transaction.max": "8m",
    "dbms.security.procedures.allowlist": "gds.bfs.*",
    "dbms.security.procedures.unrestricted": "gds.bfs.*",
}


@pytest.fixture(scope="module")
def other():
    with pytest.MonkeyPatch.context() as patch, own_home() as home:
        patch.setattr(config, "_SERVING", config._SERVING | SETTINGS)
        send(home, *(Event("retweet", NOW, user, "p0") for user in "abcd"))
        yield home


def test_a_write_that_was_rolled_back_is_tried_again_and_applied_once(other):
    database, failures = other.database, []

    def count_once():
        try:
            with state.locked(database) as (run, _):
                run("CREATE (:Counted)")
        except UnavailableError as error:
            failures.append(error.code)
            release.set()
            holding.result()
            raise

    def hold():
        with state.locked(database):
            held.set()
            release.wait(90)

    held, release = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        holding = pool.submit(hold)
        held.wait(90)
        retrying(count_once)
    assert failures == ["Neo.TransientError.Transaction.LockAcquisitionTimeout"]
    assert database.run("MATCH (n:Counted) RETURN count(n)")[0][0] == 1


def test_a_transient_failure_that_lasts_is_an_outage(other):
    """It is what makes a server answer 503, and the stream try again."""
    with state.locked(other.database), pytest.raises(UnavailableError, match="LockAcquisitionTimeout"):
        send(other, Event("retweet", NOW, "late", "p0"))


@pytest.mark.parametrize(
    ("code", "attempts"),
    [
        ("Neo.ClientError.Cluster.NotALeader", 2),
        ("Neo.TransientError.Cluster.ReplicationFailure", 1),  # it may have been committed
        ("Neo.TransientError.General.MemoryPoolOutOfMemoryError", 1),
    ],
)
def test_only_what_surely_wrote_nothing_and_may_pass_is_repeated(other, monkeypatch, code, attempts):
    """Only a cluster gives the first two, so they are made as the driver makes them."""
    monkeypatch.setattr("simgraph.store.database._PAUSES_SECONDS", [0])
    made = []

    def fail():
        with other.database.transaction():
            made.append(code)
            raise Neo4jError._hydrate_neo4j(code=code, message="")

    with pytest.raises(UnavailableError):
        retrying(fail)
    assert len(made) == attempts


def test_a_batch_that_runs_out_of_memory_is_told_so_and_fails_no_other(other):
    heavy = [Event("post", NOW, "a", f"long{n}", text="x" * 30_000) for n in range(400)]
    batches = [[Event("retweet", NOW, "before", "kept")], heavy, [Event("retweet", NOW, "after", "kept")]]

    async def outcomes():
        committer = EventWriter(other, Follower(other))
        waiting = [asyncio.create_task(committer.submit(Submission(batch), 0)) for batch in batches]
        running = asyncio.create_task(committer.routines[0].run())
        answers = await asyncio.gather(*waiting, return_exceptions=True)
        running.cancel()
        return answers

    before, failure, after = asyncio.run(outcomes())
    assert (before, isinstance(failure, UnavailableError), after) == (None, True, None)
    assert "larger heap" in str(failure)
    assert other.database.run("MATCH (:Post {id: 'kept'})<-[share]-() RETURN count(share)")[0][0] == 2


def test_where_gds_is_listed_but_cannot_project_the_work_is_done_in_memory(other):
    assert other.database.one("state/has_gds")["present"]
    assert rebuild(other)["engine"] == "native"
    assert find_bubbles(other)["method"] == IN_MEMORY.name
    with pytest.raises(InvalidInputError, match="--engine native"):
        rebuild(other, engine="cypher")


def test_every_statement_names_its_language(home):
    text = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery CONTAINS 'itself' RETURN currentQuery"
    with home.database.transaction() as run:
        assert run(text)[0][0] == home.database.run(text)[0][0] == f"CYPHER 5 {text}"


def test_the_queries_for_browser_work_in_the_servers_own_language(home):
    files = [query(f"similar/{name}") for name in ("project", "rebuild", "drop_projection")]
    for text in [page.query for page in explorations()] + files * state.has_gds(home.database):
        assert unpinned(home.database.address, f"EXPLAIN {text}") == []
