"""The short version of `simadmin bench faults`. The tests share one site, which the last one stops."""

from unittest.mock import patch

import httpx
import pytest

from simgraph.bench.faults import checks, commands, crowd, processes, storage
from simgraph.bench.faults.disk import SkippedError
from simgraph.bench.faults.site import new_site, wait_until
from simgraph.bench.faults.suite import strike
from simgraph.config.settings import load_settings
from simgraph.jobs import keys as logins
from simgraph.jobs.keys import list_keys

# `simadmin bench faults` runs the longer ones too. Backups have their own tests in tests/localdb, and a
# frozen Neo4j has one below.
SHORT = [
    commands.kill_online_import,
    commands.kill_rebuild,
    processes.kill_server,
    processes.kill_neo4j,
    storage.write_to_a_full_disk,
]


@pytest.fixture(scope="module")
def founding():
    """A lighter load than the suite's own, which would take both cores from the other tests."""
    with (
        patch.object(crowd, "_PAUSE_SECONDS", 0.3),
        new_site(load_settings(), seed=0, prob_per_user=1) as site,
    ):
        yield strike(site, commands.kill_offline_import)


@pytest.fixture
def site(founding):
    return founding.site


def test_a_killed_offline_import_can_be_repeated(founding):
    assert founding.problems == []


def test_the_checks_notice_a_doubled_and_a_lost_event(site):
    run = site.home.database.run
    run("MATCH (a)-[old:RETWEETED]->(b) WITH * LIMIT 1 CREATE (a)-[:RETWEETED {at: old.at, twin: true}]->(b)")
    site.ledger.batches["lost"] = [{"type": "follow", "user": "a", "target": "b", "time": 1}]
    problems = checks.wrong_facts(site)
    run("MATCH ()-[link:RETWEETED {twin: true}]->() DELETE link")
    site.ledger.undo(["lost"])
    lost, doubled = problems
    assert lost.startswith("follow a b")
    assert "retweets are stored" in doubled


def test_the_checks_notice_scores_that_are_a_tenth_off(site):
    scale = "MATCH ()-[edge:SIMILAR]->() SET edge.score = $factor * edge.score"
    site.home.database.run(scale, factor=0.9)
    problems = checks.wrong_feeds(site, seconds=0)
    site.home.database.run(scale, factor=1 / 0.9)
    assert "is not that of a fresh start" in problems[0]


@pytest.mark.parametrize("scenario", SHORT, ids=lambda scenario: scenario.__name__)
def test_a_fault_under_load_loses_nothing(site, scenario):
    try:
        trial = strike(site, scenario)
    except SkippedError as reason:
        pytest.skip(str(reason))
    assert trial.problems == []
    assert trial.crowd.events


def test_logging_out_while_neo4j_is_down_ends_the_session_here_and_later_everywhere(site):
    with httpx.Client(base_url=f"http://127.0.0.1:{site.server.port}", timeout=60) as console:
        code = logins.login_link(site.home, "").partition("=")[2]
        session = console.post("/login", json={"code": code}).json()
        console.headers["Authorization"], neo4j = f"Bearer {session['key']}", site.neo4j
        neo4j.suspend()
        try:
            wait_until(lambda: site.call("/health/ready").status_code == 503, "the server notices")
            answers = [console.get("/v1/trending"), console.post("/v1/logout"), console.get("/v1/trending")]
        finally:
            neo4j.resume()
    assert [answer.status_code for answer in answers] == [200, 503, 401]
    wait_until(lambda: site.call("/health/ready").status_code == 200, "the server is back")
    wait_until(lambda: session["name"] not in str(list_keys(site.home)), "the key is revoked")


def test_a_database_that_was_stopped_stays_stopped(site):
    site.home.server.stop()
    wait_until(lambda: site.call("/health/ready").status_code == 503, "the server notices")
    assert not site.home.server.revive()
    site.server.process.terminate()
    assert site.server.process.wait(60) == 0
