"""Backing up a network that is being served, restoring it, and upgrading it. The tests share one home."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from localdb.dumps import unpacked
from served import Server, event, eventually
from simgraph import progress
from simgraph.cli.main import app
from simgraph.config.backups import back_up
from simgraph.config.home import Home
from simgraph.config.settings import load_settings
from simgraph.errors import SimGraphError
from simgraph.jobs import keys, local_database
from simgraph.jobs.demo import scratch_home
from simgraph.localdb import backups
from simgraph.localdb.admin import DUMP, AdminError
from simgraph.network.text import tombstone_of
from simgraph.store import erasure, state
from simgraph.store.migrations import migration_files
from simgraph.units import DAY

FLOATS = [0.1 + 0.2, 1 / 3, -0.0, 5e-324, 1.7976931348623157e308, 2e23, float("inf"), float("nan")]
NUMBERS = [*FLOATS, 1.0, 1, -(2**63), 2**63 - 1]
OTHERS = ["", ' a,"b";\r\n\\\0é😀 ', "x" * 600_000, True, b"\0\xff", [], ["", "a;b"], [1, 2], FLOATS]
OWN_DATA = """
UNWIND $values + [date('2020-02-29'), datetime('2020-01-01T00:00:00.000000001[Europe/Paris]'),
  duration('P1M2DT3.5S'), point({x: 0.1, y: 2})] AS value
CREATE (own:Own:`odd; label` {value: value, `odd: key`: 1})-[:HAS {value: value}]->(bare),
  (own)-[:`odd, type` {value: value}]->(own), (own)-[:HAS {`odd: key`: 1}]->(bare), (own)-[:HAS]->(bare)
"""
OWN_SCHEMA = [
    "CREATE CONSTRAINT own_name FOR (n:Own) REQUIRE n.name IS UNIQUE",
    "CREATE INDEX own_link FOR ()-[r:HAS]-() ON (r.weight)",
    "CREATE FULLTEXT INDEX own_text FOR (n:Post) ON EACH [n.text]",
]
OWN_GRAPH = "MATCH (a:Own)-[r]->(b) RETURN labels(a), properties(a), type(r), properties(r), labels(b), a = b"
SCHEMA = (
    "SHOW INDEXES YIELD type, createStatement, state WHERE type <> 'LOOKUP' RETURN createStatement, state"
)


def traces(name):
    """An id, a handle and a text, each too long for Neo4j to pack into fewer bits."""
    return [f"{name}'s {what}: {'Qz7#' * 10}" for what in ("id", "handle", "text")]


def join(server, name):
    user, handle, text = traces(name)
    server.send(
        event("user", user, handle=handle),
        event("post", user, post=f"by {user}", text=text),
        event("like", "reader", post=f"by {user}"),
    )
    return user


def variables_of(home):
    return os.environ | {"SIMGRAPH_HOME": str(home.settings.home), "SIMGRAPH_HEAP_MB": "512"}


def login_code(home):
    return keys.login_link(home, "http://127.0.0.1").partition("#login=")[2]


def own_things(database):
    """As text, which tells 1 from 1.0 and 0.0 from -0.0, and finds NaN equal to itself."""

    def ordered(value):
        return sorted(value.items()) if isinstance(value, dict) else value

    rows = [*database.run(OWN_GRAPH), *database.run(SCHEMA)]
    return sorted(
        repr([sorted(each) if type(each) is list else ordered(each) for each in row]) for row in rows
    )


def older_format(home):
    applied = state.read_state(home.database).migrations
    state.set_state(home.database, migrations=applied[:-1])
    return Home(home.settings)


def upgrade_backups(home):
    return list(home.settings.home.glob("neo4j/backups/*"))


class Sender:
    """Keeps sending numbered batches. As a reporter, it holds each step up until one more is stored."""

    def __init__(self, server):
        self.server, self.acknowledged, self.has_ended = server, 0, threading.Event()

    def send(self):
        try:
            while not self.has_ended.wait(0.1):
                number = self.acknowledged
                self.server.send(
                    event("post", "writer", post=str(number), text=f"Number {number}"),
                    event("unfollow", "writer", target=str(number - 1)),
                    event("follow", "writer", target=str(number)),
                )
                assert self.server.is_ready()
                self.acknowledged += 1
        finally:
            self.has_ended.set()

    def await_one(self, *_):
        before = self.acknowledged
        eventually(lambda: self.acknowledged > before or self.has_ended.is_set())

    note = await_one

    def task(self, description, total):
        self.await_one()
        # So that the database changes between any two of its files.
        return nullcontext(self.await_one if description == "Copying the database" else lambda _: None)


@pytest.fixture(scope="module")
def home():
    with scratch_home(load_settings(), is_brief=True, heap_mb=512, page_cache_mb=64) as home:
        yield home


@pytest.fixture(scope="module")
def taken(home, tmp_path_factory):
    """A backup that was taken under writes, and restored after some erasures and a change of keys."""
    database, folder = home.database, tmp_path_factory.mktemp("backup")
    # So this server neither purges nor trims the log. A lease of over a minute would count as free.
    hold_lease = partial(state.lead, database, "another server", 59)
    hold_lease()
    server = Server(variables_of(home), folder / "serve.log")
    try:
        _, purged, pending, late = (join(server, name) for name in ("kept", "purged", "pending", "late"))
        server.send(*(event("post", "author", post=post) for post in ("stays", "deleted late")))
        key, _ = (keys.create_key(home, name, "write")["key"] for name in ("site", "revoked late"))
        code, cursor = login_code(home), server.page("visitor", limit=1)["cursor"]
        database.run(OWN_DATA, values=NUMBERS + OTHERS)
        for statement in [*OWN_SCHEMA, "CALL db.awaitIndexes()"]:
            database.run(statement)
        server.send(event("delete_user", purged))
        erasure.purge(database)
        hold_lease()
        server.send(event("delete_user", pending))
        own, pid, sender = own_things(database), home.server.status().pid, Sender(server)
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(sender.send)
            sender.await_one()
            before = sender.acknowledged
            try:
                with progress.reporting_to(sender):
                    back_up(home.server, folder / "file")
            finally:
                sender.has_ended.set()
        paused = sending.exception() or home.server.status().pid != pid
        server.send(*(event("delete_user", user) for user in (late, "stranger")))
        server.send(event("delete_post", post="deleted late"))
    finally:
        server.stop()
    keys.revoke_key(home, "revoked late")
    keys.create_key(home, "made late", "read")
    local_database.restore(home, folder / "file")
    found = {"own": own, "paused": paused, "sent": (before, sender.acknowledged)}
    return SimpleNamespace(file=folder / "file", key=key, code=code, cursor=cursor, **found)


def test_neither_a_new_nor_an_empty_database_is_backed_up(home):
    with older_format(home) as upgraded:
        assert upgraded.database.answers()
    assert upgraded.migrated == [migration_files()[-1].stem]
    assert upgrade_backups(home) == []


def test_a_server_stays_ready_and_acknowledges_writes_throughout(taken):
    assert not taken.paused


def test_a_backup_holds_the_batches_up_to_one_and_nothing_of_the_rest(home, taken):
    def numbers(kind):
        return sorted(
            int(id_) for (id_,) in home.database.run(f"MATCH ({{id: 'writer'}})-[:{kind}]->(n) RETURN n.id")
        )

    posts, (before, after) = numbers("POSTED"), taken.sent
    assert before < len(posts) < after
    assert posts == list(range(len(posts)))
    assert numbers("FOLLOWS") == posts[-1:]


def test_no_byte_of_an_erased_user_is_in_a_backup(taken):
    content = unpacked(taken.file.read_bytes())
    names = "kept", "purged", "pending"
    assert [trace for name in names for trace in traces(name) if trace.encode() in content] == traces("kept")


def test_a_restore_brings_back_nothing_that_was_erased_since_the_backup(home, taken):
    late = traces("late")[0]
    erased = [("user", late), ("post", f"by {late}"), ("post", "deleted late"), ("user", "stranger")]
    stored = {id_ for (id_,) in home.database.run("MATCH (n:User|Post) RETURN n.id")}
    assert stored & {"stays", *(id_ for _, id_ in erased)} == {"stays"}
    tombstones = {tombstone_of(*one) for one in erased}
    assert erasure.erased_among(home.database, list(tombstones)) == tombstones


def test_a_restore_keeps_the_keys_as_they_are_now(home, taken):
    assert {key["name"] for key in keys.list_keys(home)} == {"site", "made late"}
    assert keys.start_session(home, taken.code) is None


def test_a_backup_keeps_any_value_name_index_and_constraint(home, taken):
    assert own_things(home.database) == taken.own


def test_gds_can_project_a_type_that_the_backup_has_none_of(home, taken):
    projection = "CALL gds.graph.project('none', 'User', 'SIMILAR') YIELD relationshipCount"
    assert home.database.run(projection)[0][0] == 0


def test_a_backup_is_private_and_leaves_nothing_else(home, taken):
    assert os.name != "posix" or taken.file.stat().st_mode & 0o777 == 0o600
    assert sorted(file.name for file in taken.file.parent.iterdir()) == ["file", "serve.log"]
    assert not list(home.settings.home.glob("neo4j/staging/*/"))


def test_nothing_is_migrated_until_its_backup_is_there(home, taken, notes):
    """tests/releases has the backup that a migration really takes."""
    newest, folder = len(migration_files()), home.settings.home / "neo4j" / "backups"
    with older_format(home) as upgraded:
        folder.touch()
        with pytest.raises(SimGraphError, match=r"Nothing was migrated.*backups"):
            upgraded.database.answers()
        stored = state.read_state(home.database)
        assert len(stored.migrations) == newest - 1

        folder.unlink()
        folder.mkdir()
        of_first_attempt = folder / f"format-{newest - 1}-{stored.epoch[:8]}-{stored.seq}.dump"
        of_first_attempt.touch()
        assert len(state.read_state(upgraded.database).migrations) == newest
    assert upgrade_backups(home) == [of_first_attempt]
    assert str(of_first_attempt) in notes[-1]


def test_a_backup_from_before_an_upgrade_is_deleted_after_two_weeks(home, taken):
    ages = {"format-1-a-1.dump": 15, "format-2-a-2.dump": 13, "the operator's.dump": 15}
    for name, days in ages.items():
        (file := home.server.backup_folder() / name).touch()
        os.utime(file, (time.time() - days * DAY,) * 2)
    with Home(home.settings) as opened:
        assert opened.database.answers()
    assert ages.keys() - {file.name for file in upgrade_backups(home)} == {"format-1-a-1.dump"}


def test_nothing_is_restored_unless_the_keys_could_be_removed(home, taken, monkeypatch):
    def fail(database):
        raise SimGraphError("The disk is full.")

    epoch = state.read_state(home.database).epoch
    monkeypatch.setattr("simgraph.store.keys.remove_all", fail)
    with pytest.raises(SimGraphError, match="disk is full"):
        local_database.restore(home, taken.file, with_keys=False)
    assert state.read_state(home.database).epoch == epoch
    assert not list(home.settings.home.glob("neo4j/staging/*/"))


def test_a_staging_copy_has_the_network_and_none_of_the_credentials(home, taken, tmp_path):
    session, code = keys.start_session(home, login_code(home))["key"], login_code(home)
    server = Server(variables_of(home), tmp_path / "serve.log")

    def statuses():
        bearers = ({"Authorization": f"Bearer {key}"} for key in (taken.key, session))
        answers = [server.http.get("/v1/status", headers=bearer) for bearer in bearers]
        answers.append(server.http.get("/v1/users/visitor/recommendations", params={"cursor": taken.cursor}))
        return [answer.status_code for answer in answers]

    try:
        assert statuses() == [200, 200, 200]
        server.send(event("post", "author", post="after the backup"))
        arguments = ["db", "restore", str(taken.file), "--no-keys", "--yes"]
        result = CliRunner().invoke(app, arguments, env=variables_of(home), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        eventually(lambda: "reloaded the network" in server.log.read_text() and server.is_ready())

        assert statuses() == [401, 401, 422]
        assert server.http.post("/login", json={"code": code}).status_code == 401
        found = server.get("/v1/lookup", post=["stays", "after the backup"])["posts"]
        assert [post["post"] for post in found] == ["stays"]
    finally:
        server.stop()


def test_a_dump_that_fails_halfway_leaves_no_file(tmp_path):
    def fail():
        with backups.writing(tmp_path / "backup") as folder:
            (folder / DUMP).write_bytes(b"half")
            raise AdminError("No space left on device")

    with pytest.raises(SimGraphError, match=r"No space left.*was not changed"):
        fail()
    assert list(tmp_path.iterdir()) == []
