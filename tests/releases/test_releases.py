"""Every release's database and backup still open, and hold all that the release found in them.

Each folder here was written by that release, through scripts/record_release.py. Its clock is an archive's.
"""

import json
import lzma
import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import bare_driver
from releases.fronts import READERS, Fronts, routes
from served import event
from simgraph.store import topics
from simgraph.store.state import read_state

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json.xz"))
FORMAT_AND_POSTS = "MATCH (state:SimGraphState) RETURN size(state.migrations), COUNT { (:Post) }"


def differences(then, now, place=""):
    """What is missing or changed. A later release may add keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key, "<missing>"), f"{place}/{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}/{index}")
    elif then != now:
        yield f"{place}: {then!r} became {now!r}"


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    expected = json.loads(lzma.decompress((request.param / "expected.json.xz").read_bytes()))
    return SimpleNamespace(folder=request.param, **expected)


@pytest.fixture(scope="module", params=["database", "backup"])
def opened(request, release, tmp_path_factory):
    """The graph is read before a server runs, which may write PROB anew."""
    fronts = Fronts(tmp_path_factory.mktemp("release"))
    try:
        if request.param == "database":
            with tarfile.open(release.folder / "home.tar.xz") as archive:
                archive.extractall(fronts.home, filter="data")
        else:
            fronts.simadmin("db", "restore", release.folder / "backup.dump", "--yes")
        migration = fronts.simadmin("migrate")
        export = fronts.export(fronts.home / "export")
        found = {"graph": fronts.graph(), "commands": fronts.commands(), "export": export}
        with fronts.serving() as server:
            yield SimpleNamespace(fronts=fronts, server=server, migration=migration, **found)
    finally:
        fronts.simadmin("db", "stop")
        shutil.rmtree(fronts.home)


def test_a_migration_leaves_a_backup_in_the_former_format_and_a_restore_none(release, opened, tmp_path):
    applied, found = len(opened.migration["applied"]), []
    for file in opened.fronts.home.glob("neo4j/backups/*"):
        with Fronts(tmp_path).python() as recommender, recommender.home.server.loaded_backup(file) as scratch:
            found += bare_driver.query(scratch.start(), FORMAT_AND_POSTS)  # with no migration
    former = [opened.migration["format"] - applied, release.commands["status"]["posts"]]
    assert found == ([former] if applied else [])


def test_the_graph_has_every_node_relationship_and_property(release, opened):
    assert list(differences(release.graph, opened.graph)) == []
    assert opened.graph.keys() == release.graph.keys()


def test_an_export_has_every_row(release, opened):
    for table, rows in release.export.items():
        now = {tuple(row[column] for column in rows[0]) for row in opened.export[table]}
        assert {tuple(row.values()) for row in rows} <= now, table


def test_the_totals_the_clock_the_keys_and_the_streams_cursor_are_listed(release, opened):
    assert list(differences(release.commands, opened.commands)) == []


def test_topics_bubbles_and_jobs_are_served(release, opened):
    assert list(differences(release.routes, routes(opened.server))) == []


def test_topics_and_bubbles_are_ready_for_renewal(release, opened):
    with opened.fronts.python() as recommender:
        stored, labeller = read_state(recommender.home.database), topics.labeller(recommender.home.database)
    ids = sorted(topic["id"] for topic in release.routes["topics"]["items"])
    assert sorted(labeller.model.ids) == ids
    assert stored.topics.settings["count"] == len(ids)
    assert stored.topics.next_id > max(ids)
    assert stored.bubbles.next_id > max(bubble["id"] for bubble in release.routes["bubbles"]["items"])


def test_python_finds_the_same_similar_users(release, opened):
    assert opened.fronts.similar() == release.similar


def test_each_key_has_its_scope(release, opened):
    def allows(key):
        http, headers = opened.server.http, {"Authorization": f"Bearer {key}"}
        return [
            http.get("/v1/status", headers=headers).is_success,
            http.post("/v1/events", json=[event("opt_in", "bob")], headers=headers).is_success,
            http.get("/v1/jobs", headers=headers).is_success,
        ]

    assert {name: allows(key) for name, key in release.keys.items()} == {
        "revoked": [False, False, False],
        "read": [True, False, False],
        "write": [True, True, False],
        "admin": [True, True, True],
    }


def test_the_erased_stay_erased(opened):
    opened.server.send(event("follow", "erased", target="ann"), event("seen", "ann", post="deleted"))
    assert not {"User erased", "Post deleted"} & opened.fronts.graph().keys()


@pytest.mark.parametrize(("model", "question"), [("feed", "recommend"), ("blend", "who_to_follow")])
def test_the_stored_ranker_serves_until_it_is_withdrawn(opened, model, question):
    with opened.fronts.python() as recommender:
        ask = getattr(recommender, question)
        trained = ask(READERS[0]).score.tolist()
        assert recommender.roll_back(model)["withdrawn"] == 1
        untrained = ask(READERS[0]).score.tolist()
    assert len(trained) == len(untrained) == 10
    assert trained != pytest.approx(untrained, rel=0.01)
