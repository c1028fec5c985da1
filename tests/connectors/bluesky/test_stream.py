import json
import random

import httpx
import pytest

import graphs
import jetstream_messages as sky
from jetstream_messages import T0, did, uri
from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.directory import Directory, Fetcher
from simgraph.connectors.bluesky.streaming import StreamOptions, follow_stream
from simgraph.errors import ConflictError, InvalidInputError, UnavailableError
from simgraph.jobs.asking import recommend
from simgraph.jobs.importing import export_tables, import_tables
from simgraph.jobs.offline import staged_offline
from simgraph.network.events import Event
from simgraph.store import migrations, state

DAY = 86400


def send(home, server, *messages, directory=None, **options):
    """Adds messages to the server's, a microsecond apart, and follows it to its end."""
    stored = stream.read_stream(home.database)
    for message in messages:
        latest = server.messages[-1]["time_us"] if server.messages else 0
        server.messages.append(message | {"time_us": max(message["time_us"], latest + 1)})
    repeated = int(server.version == 1 and stored.micros is not None)
    options = {"stop_after": len(messages) + repeated} | options
    return follow_stream(home, StreamOptions(server.url, **options), directory)


def pairs(home, relationship):
    return {tuple(row) for row in home.database.run(f"MATCH (a)-[:{relationship}]->(b) RETURN a.id, b.id")}


def ids(home, label, condition="true"):
    return {row[0] for row in home.database.run(f"MATCH (n:{label}) WHERE {condition} RETURN n.id")}


def test_deletions_undo_what_earlier_runs_stored(home, start_jetstream):
    server, old = start_jetstream(), uri("old", T0 - 5 * DAY)
    send(
        home,
        server,
        *(sky.post("a"), sky.post("b", reply={"parent": {"uri": uri("a")}}), sky.post("gone")),
        *(sky.like("b", uri("a")), sky.like("c", old), sky.like("c", uri("gone"), "k2")),
        *(sky.follow("a", "b", "k1"), sky.follow("a", "b", "k2"), sky.follow("a", "c", "k3")),
        *(sky.follow("c", "a", collection=sky.BLOCK), sky.opt_out("a"), sky.account("b", "takendown")),
    )
    assert (ids(home, "User", "n.opted_out"), ids(home, "User", "n.suspended")) == ({did("a")}, {did("b")})
    assert pairs(home, "BLOCKS") == {(did("c"), did("a"))}
    send(
        home,
        server,
        *(
            sky.delete("b", sky.LIKE, "k1"),
            sky.delete("c", sky.BLOCK, "k1"),
            sky.delete("a", sky.FOLLOW, "k1"),
        ),
        *(sky.follow("a", "c", "k4"), sky.delete("a", sky.FOLLOW, "k4"), sky.account("gone", "deleted")),
        *(sky.account("a", "deactivated"), sky.account("a"), sky.account("b"), sky.account("stranger")),
    )
    assert pairs(home, "FOLLOWS") == {(did("a"), did("b")), (did("a"), did("c"))}
    assert (pairs(home, "LIKED"), pairs(home, "BLOCKS")) == ({(did("c"), old)}, set())
    assert ids(home, "User") == {did("a"), did("b"), did("c"), did("old")}
    assert (ids(home, "User", "n.opted_out"), ids(home, "User", "n.suspended")) == ({did("a")}, set())
    assert ids(home, "Post", "n.hidden") == {uri("b")}
    assert ids(home, "Post", f"n.at = {T0 - 5 * DAY}") == {old}


def test_bluesky_does_not_lift_a_moderators_suspension(home, start_jetstream):
    graphs.send(home, Event("suspend", T0, did("a")))
    send(home, start_jetstream(), sky.account("a", "takendown"), sky.account("a"))
    assert ids(home, "User", "n.suspended") == {did("a")}


def test_stored_takedowns_become_suspensions_that_bluesky_can_end(home, start_jetstream):
    stored = {did("a"): "inactive", did("b"): "declared inactive", did("c"): "declared"}
    home.database.run(
        "UNWIND $rows AS row CREATE (:User {id: row[0], opted_out: true, bluesky_withheld: row[1], "
        "trusted: 'no', suspended: 'never'})",
        rows=list(stored.items()),
    )
    state.set_state(home.database, migrations=state.read_state(home.database).migrations[:4])
    migrations.migrate(home.database)
    assert ids(home, "User", "n.suspended") == {did("a"), did("b")}
    assert ids(home, "User", "n.opted_out") == {did("b"), did("c")}
    assert (
        len(ids(home, "User", "n.trusted IS NULL AND n.profile_trusted + n.profile_suspended = 'nonever'"))
        == 3
    )
    send(home, start_jetstream(), sky.account("a"), sky.account("b"))
    assert (ids(home, "User", "n.suspended"), ids(home, "User", "n.opted_out")) == (
        set(),
        {did("b"), did("c")},
    )


@pytest.mark.parametrize(("replies", "adult"), [(True, False), (False, True)])
def test_replies_and_adult_posts_are_served_if_the_stream_lets_them_in(home, start_jetstream, replies, adult):
    state.set_state(home.database, clock="archive")
    reply = sky.post("b", reply={"parent": {"uri": uri("a")}})
    labelled = sky.post("c", labels={"values": [{"val": "porn"}]})
    send(home, start_jetstream(), sky.post("a"), reply, labelled, replies=replies, adult=adult)
    served = [item["post"] for item in recommend(home, "anyone")["items"]]
    assert (uri("b") in served, uri("c") in served) == (replies, adult)


def churn(count):
    """Links made and undone at random, often twice."""
    chance, standing, messages = random.Random(1), [], []
    for number in range(count):
        user, other = chance.sample("abcd", 2)
        if standing and chance.random() < 0.45:
            messages.append(sky.delete(*standing.pop(chance.randrange(len(standing)))))
            continue
        make, target = chance.choice([(sky.like, uri(other)), (sky.follow, other)])
        messages.append(make(user, target, f"k{number}"))
        standing.append((user, messages[-1]["commit"]["collection"], f"k{number}"))
    return [message | {"time_us": T0 * 10**6 + place} for place, message in enumerate(messages)]


@pytest.mark.parametrize("version", [1, 2])
def test_a_misbehaving_server_and_failing_commits_lose_nothing(home, start_jetstream, monkeypatch, version):
    server = start_jetstream(version)
    server.messages = churn(150)
    server.faults = [
        ("drop", 30),
        ("refuse", 503),
        ("silent", 30),
        ("drop", 30),
        ("drop", 30),
        ("garbage", None),
    ]
    real_store, outcomes = stream.store, iter(["fine", "fine", "lost answer", "rolled back"])

    def store(database, owner, *rest):
        outcome = next(outcomes, "fine")
        try:
            real_store(database, "another" if outcome == "rolled back" else owner, *rest)
        except ConflictError:
            assert outcome == "rolled back"
        if outcome != "fine":
            raise UnavailableError(outcome)
        if stream.read_stream(database).micros == server.messages[-1]["time_us"]:
            raise KeyboardInterrupt

    monkeypatch.setattr(stream, "store", store)
    result = follow_stream(home, StreamOptions(server.url, silence=0.5))

    records = {}
    for message in server.messages:
        commit = message["commit"]
        records[message["did"], commit["rkey"]] = commit.get("record", {}).get("subject")
    expected = {(user, to if isinstance(to, str) else to["uri"]) for (user, _), to in records.items() if to}
    totals = state.totals(home.database)
    assert pairs(home, "LIKED|FOLLOWS") == expected
    assert totals["likes"] + totals["follows"] == len(expected) > 3
    assert (result["malformed"], result["gaps"]) == (3, 0)
    assert result["reconnections"] >= 5


def test_a_cursor_that_is_too_old_or_anothers_resumes_by_time(home, start_jetstream):
    server, other = start_jetstream(), start_jetstream()
    send(home, server, sky.post("a"), sky.post("b"))
    server.messages, server.first_seq = [*server.messages, sky.post("lost")], 4
    result = send(home, server, sky.post("c", T0 + 3600))
    assert server.cursors == [0, 2, T0 * 10**6 + 1]
    assert (result["gaps"], result["last_gap"]) == (1, "2023-07-22 04:26:40 UTC to 2023-07-22 05:26:40 UTC")
    send(home, other, sky.post("d", T0 + 3601))
    assert other.cursors == [(T0 + 3590) * 10**6]
    other.faults = [("refuse", 404)]
    with pytest.raises(InvalidInputError, match="answered 404"):
        send(home, other, sky.post("e"))


def test_a_language_limit(home, start_jetstream):
    send(
        home,
        start_jetstream(),
        *(sky.post("a", langs=["en", "pt-BR"]), sky.post("b", langs=["en"]), sky.post("c")),
        *(sky.like("d", uri("a")), sky.like("e", uri("b")), sky.follow("d", "b"), sky.follow("e", "a")),
        *(sky.follow("e", "a", collection=sky.BLOCK), sky.opt_out("f")),
        languages=["PT"],
    )
    assert ids(home, "Post") == ids(home, "Post", "n.lang = 'pt-BR'") == {uri("a")}
    assert pairs(home, "LIKED|FOLLOWS|BLOCKS") == {
        (did("d"), uri("a")),
        (did("d"), did("b")),
        (did("e"), did("a")),
    }
    assert ids(home, "User", "n.opted_out") == {did("f")}


def test_a_list_of_accounts_with_their_follows(home, start_jetstream, tmp_path):
    def listed(key, target):
        return {"uri": f"at://{did('a')}/{sky.FOLLOW}/{key}", "value": {"subject": did(target)}}

    def answer(request):
        query = request.url.params
        pds = {
            "id": "#atproto_pds",
            "type": "AtprotoPersonalDataServer",
            "serviceEndpoint": "https://pds.test",
        }
        pages = {None: {"records": [listed("k1", "x")], "cursor": "2"}, "2": {"records": [listed("k2", "y")]}}
        body = {
            "service.test": {"did": did("a")},
            "plc.test": {"id": did("a"), "service": [pds]},
            "pds.test": pages[query.get("cursor")]
            if query.get("collection") == sky.FOLLOW
            else {"records": []},
        }[request.headers["Host"]]
        return httpx.Response(200, stream=httpx.ByteStream(json.dumps(body).encode()))

    async def resolve(_):
        return ["1.2.3.4"]

    directory = Directory(
        "https://plc.test", "https://service.test", Fetcher(resolve, httpx.MockTransport(answer))
    )
    (tmp_path / "list.txt").write_text(
        f"\ufeff# members\r\n@ann.test\r\n\r\n{did('unreachable')}\r\n", "utf-8"
    )
    server, now = start_jetstream(), 4_000_000_000  # after the fetching
    outside = [
        sky.post("plain"),
        sky.post("reply", reply={"parent": {"uri": uri("plain")}}),
        sky.post("adult", labels={"values": [{"val": "porn"}]}),
        sky.post("deleted"),
    ]
    messages = [
        *outside,
        *(sky.like("a", uri(name), name) for name in ("plain", "reply", "adult", "deleted")),
        *(sky.like("x", uri("other")), sky.delete("deleted", sky.POST, sky.tid(T0)), sky.opt_out("plain")),
        sky.delete("a", sky.FOLLOW, "k1"),
    ]
    messages = [message | {"time_us": now * 10**6} for message in messages]
    send(home, server, *messages, directory=directory, accounts=tmp_path / "list.txt", fetch_follows=True)
    assert pairs(home, "FOLLOWS") == {(did("a"), did("y"))}
    assert ids(home, "Post") == {uri("plain"), uri("reply"), uri("adult")}
    assert ids(home, "Post", "n.hidden") == {uri("reply")}
    assert ids(home, "Post", "n.sensitive") == {uri("adult")}
    assert ids(home, "User", "n.opted_out") == {did("plain")}


def test_retention_removes_what_was_streamed_and_nothing_imported(home, start_jetstream, tmp_path):
    imported, later = uri("archived", T0 - 100 * DAY), T0 + 8 * DAY
    (tmp_path / "likes.csv").write_text(f"user,post,time\nu,p,{T0}\nu,{imported},{T0 - 100 * DAY}\n")
    import_tables(home, [tmp_path / "likes.csv"])
    server = start_jetstream()
    send(
        home,
        server,
        *(sky.post("a"), sky.like("b", uri("a")), sky.like("b", uri("old", T0 - 50 * DAY), "k2")),
        *(sky.follow("idle", "kept"), sky.follow("active", "kept"), sky.opt_out("shy")),
        *(sky.post("c"), sky.delete("c", sky.POST, sky.tid(T0)), sky.delete("unheld", sky.POST, "k")),
    )
    assert len(ids(home, "SimGraphTombstone")) == 2
    send(home, server, sky.post("active", later))
    assert ids(home, "Post") == {"p", imported, uri("active", later)}
    assert ids(home, "User") == {"u", did("active"), did("kept"), did("shy")}
    assert pairs(home, "FOLLOWS") == {(did("active"), did("kept"))}
    assert export_tables(home, tmp_path / "out")["tombstones"] == 1


def test_a_real_capture_streams_as_it_imports(simadmin, home, start_jetstream, shared_data):
    capture, server = shared_data.parent / "formats/bluesky/expected_v1.jsonl", start_jetstream(1)
    server.messages = [json.loads(line) for line in capture.read_text("utf-8").splitlines()]
    result = simadmin("stream", "bluesky", "--url", server.url, "--stop-after", 152, "--json")
    assert (result["messages"], result["malformed"]) == (152, 0)
    assert simadmin("stream", "status", "--json")["reached"] == result["reached"]
    assert simadmin("status", "--json")["candidates"] == "cosharers"
    with staged_offline([capture]) as staged:
        expected = {table: staged.count(table) for table in ("posts", "likes", "retweets", "follows")}
    assert state.totals(home.database).items() >= expected.items()
