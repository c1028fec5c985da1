import json
import random
import ssl

import pytest

import graphs
import jetstream_messages as sky
from jetstream_messages import T0, did, uri
from served import Server, event, eventually
from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky import subscription
from simgraph.connectors.bluesky.streaming import StreamOptions, follow_stream
from simgraph.errors import ConflictError, InvalidInputError, UnavailableError
from simgraph.jobs.asking import recommend
from simgraph.jobs.importing import export_tables, import_tables
from simgraph.jobs.offline import staged_offline
from simgraph.network.events import Event
from simgraph.store import migrations, state
from streamed import ids, pairs, send

DAY = 86400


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
    assert server.cursors == [0, 1, T0 * 10**6]
    assert (result["gaps"], result["last_gap"]) == (1, "2023-07-22 04:26:40 UTC to 2023-07-22 05:26:40 UTC")
    send(home, other, sky.post("d", T0 + 3601))
    assert other.cursors == [(T0 - 10) * 10**6]


def test_the_cursor_moves_on_once_enough_has_come_in_order(home, start_jetstream, monkeypatch):
    monkeypatch.setattr("simgraph.connectors.bluesky.position.MOST_AHEAD", 2)
    server = start_jetstream()
    send(home, server, *map(sky.post, "abcde"))
    send(home, server, sky.post("f"))
    assert server.cursors == [0, 4]


def test_a_refusal_ends_the_stream_only_at_an_address_that_never_worked(home, start_jetstream):
    server = start_jetstream()
    server.faults = [("refuse", 404)]
    with pytest.raises(InvalidInputError, match="answered 404"):
        send(home, server, sky.post("a"))
    server.faults = [("drop", 1), ("refuse", 403), ("refuse", 404)]
    assert send(home, server, sky.post("b"), stop_after=2)["reconnections"] == 3
    server.faults = [("refuse", 403)]
    assert send(home, server, sky.post("c"))["reconnections"] == 1
    assert server.agent.startswith("SimGraph/")


def test_a_certificate_error_is_tried_again(home, start_jetstream, monkeypatch):
    failures, connect = [ssl.SSLCertVerificationError("certificate has expired")], subscription.connect

    def failing_once(*arguments, **options):
        if failures:
            raise failures.pop()
        return connect(*arguments, **options)

    monkeypatch.setattr(subscription, "connect", failing_once)
    assert send(home, start_jetstream(), sky.post("a"))["reconnections"] == 1
    with pytest.raises(InvalidInputError, match="not a WebSocket's address"):
        follow_stream(home, StreamOptions("https://jetstream.test"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_live_message_that_overtakes_replayed_ones_loses_none(home, start_jetstream, version):
    server = start_jetstream(version)
    send(home, server, sky.post("a"))
    server.faults = [("overtake", [3])]
    late = sky.post("b", T0 + 1), sky.delete("a", sky.POST, sky.tid(T0), T0 + 2)
    send(home, server, *late, sky.post("live", T0 + 50))
    assert ids(home, "Post") == {uri("b", T0 + 1), uri("live", T0 + 50)}


def test_a_message_that_came_early_is_no_gap(home, start_jetstream):
    server = start_jetstream()
    send(home, server, sky.post("a"))
    server.faults = [("overtake", [2])]
    assert send(home, server, sky.post("b", T0 + 50), sky.post("live", T0 + 100))["gaps"] == 0


def test_a_deletion_that_comes_before_its_record_still_counts(home, start_jetstream):
    send(
        *(home, start_jetstream(), sky.delete("a", sky.LIKE, "k1"), sky.like("a", uri("x"))),
        *(sky.like("b", uri("x")), sky.delete("b", sky.LIKE, "k1"), sky.like("b", uri("y"))),
    )
    assert pairs(home, "LIKED") == {(did("b"), uri("y"))}


def served(server):
    return {item["post"] for item in server.page("anyone")["items"]}


@pytest.fixture
def server(home, environment, tmp_path):
    state.set_state(home.database, clock="archive")
    yield (server := Server(environment, tmp_path / "server.log"))
    server.stop()


def test_a_sync_keeps_only_the_records_that_follow_it(home, start_jetstream, server):
    jetstream, kept, lost = start_jetstream(), sky.post("a"), sky.post("a", T0 + 1)
    survivors = kept, sky.like("a", uri("b")), sky.follow("a", "b")
    send(
        *(home, jetstream, sky.post("b"), sky.post("c"), *survivors, lost, sky.like("b", uri("a"))),
        *(sky.like("a", uri("c"), "k2"), sky.follow("a", "c", "k2"), sky.opt_out("a")),
    )
    send(home, jetstream, sky.message("a", "sync", rev="3k"), *survivors)
    assert pairs(home, "LIKED|FOLLOWS") == {(did("a"), uri("b")), (did("a"), did("b")), (did("b"), uri("a"))}
    assert ids(home, "Post", "n.text IS NULL") == {uri("a", T0 + 1)}
    eventually(lambda: served(server) == {uri("a"), uri("b"), uri("c")})
    assert server.page(did("a"), model="following")["items"] == []  # a likes b's only post


def test_a_deleted_account_counts_again_unless_the_operator_erased_it(home, start_jetstream, server):
    jetstream, names = start_jetstream(), ("back", "before", "after")
    send(home, jetstream, *map(sky.post, names), sky.opt_out("back"))
    graphs.send(home, Event("delete_user", T0, did("before")))
    send(home, jetstream, *(sky.account(name, "deleted") for name in names))
    graphs.send(home, Event("delete_user", T0, did("after")))
    send(home, jetstream, *map(sky.account, names), *(sky.post(name, T0 + 9) for name in names))
    assert jetstream.cursors[-1] == 1
    send(home, jetstream, sky.like("back", uri("x")))  # which replays the deletion too
    assert ids(home, "Post") == {uri("back", T0 + 9), uri("x")}
    eventually(lambda: served(server) == {uri("back", T0 + 9), uri("x")})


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


def test_a_server_follows_the_pruning_in_place(home, start_jetstream, server):
    jetstream, later = start_jetstream(), T0 + 8 * DAY
    send(home, jetstream, sky.post("a"), sky.like("b", uri("a")), sky.follow("idle", "c"))
    eventually(lambda: served(server) == {uri("a")})
    send(home, jetstream, sky.post("c", later))
    eventually(lambda: server.http.get(f"/v1/users/{did('b')}/similar").status_code == 404)
    server.send(event("post", did("a"), post="new", time=later), event("opt_in", did("idle")))
    assert served(server) == {uri("c", later), "new"}
    assert server.page(did("idle"), model="following")["items"] == []
    assert "reloaded" not in server.log.read_text()


def test_retention_removes_what_was_streamed_and_nothing_imported(home, start_jetstream, tmp_path):
    imported, later = uri("archived", T0 - 100 * DAY), T0 + 8 * DAY
    (tmp_path / "likes.csv").write_text(f"user,post,time\nu,p,{T0}\nu,{imported},{T0 - 100 * DAY}\n")
    captured = (
        sky.like("captured", kept := uri("kept", T0 - 90 * DAY), at=T0 - 90 * DAY),
        sky.follow("early", "kept"),
    )
    (tmp_path / "capture.jsonl").write_text("\n".join(map(json.dumps, captured)))
    import_tables(home, [tmp_path / "likes.csv", tmp_path / "capture.jsonl"])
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
    assert ids(home, "Post") == {"p", imported, kept, uri("active", later)}
    assert ids(home, "User") == {"u", *map(did, ("active", "kept", "shy", "captured", "early"))}
    assert pairs(home, "FOLLOWS") == {(did("active"), did("kept")), (did("early"), did("kept"))}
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
