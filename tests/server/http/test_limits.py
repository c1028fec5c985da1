"""What a server refuses so that it stays up and misreads nothing, on one server that all tests share."""

import http.client
import json
import re
import socket
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import quote

import pytest
from typer.testing import CliRunner

from neo4j_fixtures import emptied
from served import KEY, Server, event, eventually, retweet
from simgraph.cli.main import app
from simgraph.store import state
from simgraph.store.database import Database

GROUPS = [
    "staff",
    "x",
    "x,staff",
    " staff",
    "staff ",
    "x%2Cstaff",
    "x+staff",
    "x&groups=staff",
    "é",
    "\ufffd",
]
LARGE = b"[" + b" " * 8_000_000 + b"]"


@pytest.fixture(scope="module")
def variables(neo4j_address, tmp_path_factory):
    return emptied(neo4j_address, tmp_path_factory.mktemp("limits"))


@pytest.fixture(scope="module")
def server(variables, tmp_path_factory):
    server = Server(variables, tmp_path_factory.mktemp("served") / "log")
    for group in GROUPS:
        server.send(event("post", "writer", post=group, group=group), retweet("fan", group))
    yield server
    server.stop()


@pytest.fixture(scope="module")
def database(neo4j_address):
    with closing(Database(neo4j_address)) as database:
        yield database


@pytest.fixture
def connect(server):
    """Opens a connection to the server, and sends some bytes."""
    with ExitStack() as stack:

        def connect(content):
            address = server.http.base_url.host, server.http.base_url.port
            connection = stack.enter_context(socket.create_connection(address, timeout=90))
            connection.sendall(content)
            return connection

        yield connect


def head(path, *headers):
    return "\r\n".join([f"POST {path} HTTP/1.1", "Host: test", *headers, "", ""]).encode()


def status_of(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    body = json.load(response)
    assert response.status == 200 or body["status"] == response.status
    return response.status


def queued(server):
    return float(re.search(r"(?m)^simgraph_queued_events (.*)", server.http.get("/metrics").text)[1])


def answers_to_a_queue(server, database, batches):
    """The answers to these batches, which all wait in this order behind a commit that is held up."""
    with ThreadPoolExecutor(len(batches) + 1) as pool, state.locked(database):
        answers = []
        for batch in [[retweet("first", "in line")], *batches]:
            before = queued(server)
            answers.append(pool.submit(server.http.post, "/v1/events", json=batch))
            eventually(lambda before=before: queued(server) > before or answers[-1].done())
    return [answer.result().status_code for answer in answers[1:]]


def test_bodies_that_are_still_arriving_count_and_leave_room_for_small_ones(server, connect):
    start = head("/v1/events", f"Authorization: Bearer {KEY}", f"Content-Length: {len(LARGE)}")
    senders = [connect(start + LARGE[:-1]) for _ in range(4)]
    server.send(retweet("small", "write"))

    for content in LARGE, iter([LARGE]):  # of a declared length, and in chunks
        # urllib has the connection closed after the answer, and reads nothing until it has sent all.
        request = urllib.request.Request(
            f"{server.url}/v1/events", content, {"Authorization": f"Bearer {KEY}"}
        )
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(request)
        assert (refusal.value.code, refusal.value.headers["Retry-After"]) == (429, "1")

    senders.pop().close()
    eventually(lambda: server.http.post("/v1/events", content=LARGE).status_code == 200)
    for sender in senders:
        sender.sendall(LARGE[-1:])
    assert list(map(status_of, senders)) == [200] * 3


def test_batches_of_many_events_leave_room_for_small_ones(server, database):
    many = [event("opt_in", "someone")] * 10_000
    assert answers_to_a_queue(server, database, [*[many] * 4, many[:1]]) == [200, 200, 200, 429, 200]


def test_commits_are_bounded_in_bytes_and_small_writes_go_between_large_ones(server, database):
    sizes = {"large": 40, "larger": 41, "half": 20, "other half": 20, "small": 1}
    batches = [[event("post", name, post="long", text="x" * 30_000)] * size for name, size in sizes.items()]
    assert answers_to_a_queue(server, database, batches) == [200] * 5
    bodies = database.run(
        "MATCH (c:SimGraphChange) WHERE c.body CONTAINS 'long' RETURN c.body ORDER BY c.seq"
    )
    commits = [[name for name in sizes if f'"{name}"' in body] for (body,) in bodies]
    assert commits == [["large"], ["half"], ["other half", "small"], ["larger"]]


def test_a_batch_that_neo4j_refuses_fails_no_other_of_its_commit(server, database):
    database.run("CREATE CONSTRAINT one_name FOR (user:User) REQUIRE user.name IS UNIQUE")
    try:
        twins = [event("user", user, handle="twin") for user in ("one twin", "other twin")]
        batches = [[retweet("before", "shared")], twins, [retweet("after", "shared")]]
        assert answers_to_a_queue(server, database, batches) == [200, 500, 200]
    finally:
        database.run("DROP CONSTRAINT one_name")
    assert database.run("MATCH (:Post {id: 'shared'})<-[share:RETWEETED]-() RETURN count(share)")[0][0] == 2


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (head("/login", "Content-Length: 20000"), 413),
        (head("/login", "Transfer-Encoding: chunked") + b"4e20\r\n" + b" " * 20_000, 413),
        (head("/xrpc/app.bsky.feed.sendInteractions", "Content-Length: 300000"), 413),
        (head("/v1/events", "Content-Length: 8000000"), 401),
        (b"GET / HTTP/1.1\r\nCookie: ".ljust((128 << 10) + 1, b"x"), 431),
    ],
    ids=["login", "chunks", "interactions", "events", "headers"],
)
def test_without_a_key_a_large_request_is_refused_before_it_has_arrived(connect, content, status):
    assert status_of(connect(content)) == status


def test_a_request_that_never_arrives_ends_its_connection(connect):
    half = b"GET /health/live HTTP/1.1\r\nHost"
    whole = half + b": test\r\n\r\n"
    silent, idle, blank, second = connect(b""), connect(whole), connect(whole), connect(whole)
    refused = connect(head("/login", "Content-Length: 20000"))
    assert list(map(status_of, (idle, blank, second, refused))) == [200, 200, 200, 413]
    blank.sendall(b"\r\n")
    second.sendall(half)
    refused.sendall(b" ")
    unfinished = [second, connect(half), connect(head("/login", "Content-Length: 20") + b"{")]

    assert list(map(status_of, unfinished)) == [408] * 3
    assert [connection.recv(1) for connection in (silent, blank, refused, *unfinished)] == [b""] * 6
    idle.sendall(whole)
    assert status_of(idle) == 200


def groups_shown(server, query):
    found = server.http.get(f"/v1/trending?limit=100&{query}").json()["items"]
    return {item["post"] for item in found} & set(GROUPS)


@pytest.mark.parametrize("group", GROUPS)
def test_any_group_can_be_named_and_gives_only_its_own_posts(server, group):
    assert groups_shown(server, f"groups={quote(group, safe='')}") == {group}
    assert server.scores("stranger", "feed", limit=100, groups=group).keys() & set(GROUPS) == {group}
    found = server.get("/v1/lookup", post=GROUPS, groups=group)["posts"]
    assert [post["post"] for post in found if not post.get("reason")] == [group]


def test_a_literal_comma_separates_groups(server):
    assert groups_shown(server, "groups=x,staff") == {"x", "staff"}
    assert groups_shown(server, "groups=x%2Cstaff,%20staff,&groups=x") == {"x,staff", " staff", "x"}
    assert server.http.get("/v1/trending?groups=%E9").status_code == 422


def test_commands_name_groups_exactly(server, variables):
    def shown(*options):
        line = ["recommend", "stranger", "--limit", "100", "--json", *options]
        output = CliRunner().invoke(app, line, env=variables).stdout
        return {item["post"] for item in json.loads(output)["items"]} & set(GROUPS)

    assert shown("--groups", "x, staff") == {"x", " staff"}
    assert shown("--group", "x,staff", "--group", "staff ") == {"x,staff", "staff "}


def test_every_route_under_v1_refuses_an_unknown_parameter_and_names_its_own(server):
    paths = {
        path: methods for path, methods in server.get("/openapi.json")["paths"].items() if "/v1/" in path
    }
    assert len(paths) > 15
    for path, methods in paths.items():
        for method, operation in methods.items():
            response = server.http.request(method, re.sub(r"\{\w+\}", "fan", path) + "?group=staff")
            known = [one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"]
            assert (response.status_code, response.json()["detail"]) == (
                422,
                f"There is no query parameter 'group'. This route takes {', '.join(known) or 'none'}.",
            ), path
    assert server.http.get("/health/ready?probe=1").status_code == 200
