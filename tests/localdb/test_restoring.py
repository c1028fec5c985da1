"""What `db restore` keeps of the database that it replaces, and leaves out of a copy."""

import os
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from served import Server, event, eventually
from simgraph.cli.main import app
from simgraph.config.backups import back_up
from simgraph.config.settings import load_settings
from simgraph.errors import SimGraphError
from simgraph.jobs import keys, local_database
from simgraph.jobs.demo import scratch_home

FEED = "/v1/users/reader/recommendations"


def login_code(home):
    return keys.login_link(home, "http://127.0.0.1").partition("#login=")[2]


def status_with(server, key):
    return server.http.get("/v1/status", headers={"Authorization": f"Bearer {key}"}).status_code


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A served home with one credential of each kind, and a backup that holds them all."""
    folder = tmp_path_factory.mktemp("original")
    with scratch_home(load_settings(), is_brief=True, heap_mb=512, page_cache_mb=64) as home:
        key, code = keys.create_key(home, "site", "write")["key"], login_code(home)
        session = keys.start_session(home, login_code(home))["key"]
        variables = {"SIMGRAPH_HOME": str(home.settings.home), "SIMGRAPH_HEAP_MB": "512"}
        server = Server(os.environ | variables, folder / "serve.log")
        try:
            server.send(*(event("post", "author", post=post) for post in ("p1", "p2", "deleted")))
            server.send(event("post", "leaver", post="the leaver's"))
            revoked = keys.create_key(home, "leaked", "read")["key"]
            cursor = server.page("reader", limit=1)["cursor"]
            back_up(home.server, file := folder / "backup.dump")
            credentials = {"key": key, "session": session, "code": code, "cursor": cursor, "revoked": revoked}
            yield SimpleNamespace(home=home, variables=variables, server=server, file=file, **credentials)
        finally:
            server.stop()


def test_nothing_is_restored_unless_the_keys_could_be_removed(original, monkeypatch):
    def fail(database):
        raise SimGraphError("The disk is full.")

    original.server.send(event("post", "author", post="after the backup"))
    monkeypatch.setattr("simgraph.store.keys.remove_all", fail)
    with pytest.raises(SimGraphError, match="disk is full"):
        local_database.restore(original.home, original.file, with_keys=False)
    assert original.home.database.run("MATCH (post:Post) RETURN count(post)")[0][0] == 5
    assert not list(original.home.settings.home.glob("neo4j/staging/*/"))


def restore(original, *options):
    def reloads():
        return original.server.log.read_text().count("reloaded the network")

    before, arguments = reloads(), ["db", "restore", str(original.file), *options, "--yes"]
    result = CliRunner().invoke(app, arguments, env=original.variables, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    eventually(lambda: reloads() > before and original.server.is_ready())


def feed(server):
    return {item["post"] for item in server.page("reader")["items"]}


def test_a_restore_undoes_later_events_but_no_erasure_and_no_change_of_keys(original):
    server, home = original.server, original.home
    server.send(
        event("delete_user", "leaver"), event("delete_post", post="deleted"), event("delete_user", "unknown")
    )
    keys.revoke_key(home, "leaked")
    later = keys.create_key(home, "later", "read")["key"]

    restore(original)
    assert feed(server) == {"p1", "p2"}
    assert [status_with(server, key) for key in (original.revoked, later, original.key)] == [401, 200, 200]
    assert server.page("reader", cursor=original.cursor)["request"]
    server.send(event("post", "unknown", post="late"), event("retweet", "author", post="the leaver's"))
    stored = home.database.run("MATCH (n:User|Post) RETURN n.id")
    assert {id_ for (id_,) in stored} == {"author", "p1", "p2"}


def test_a_copy_has_the_network_and_none_of_the_credentials(original):
    server, code = original.server, login_code(original.home)
    assert [status_with(server, key) for key in (original.key, original.session)] == [200, 200]

    restore(original, "--no-keys")
    assert feed(server) == {"p1", "p2"}
    assert [status_with(server, key) for key in (original.key, original.session)] == [401, 401]
    assert [server.http.post("/login", json={"code": one}).status_code for one in (original.code, code)] == [
        401,
        401,
    ]
    assert server.http.get(FEED, params={"cursor": original.cursor}).status_code == 422
