import subprocess
import sys
import time

import httpx
import pytest

import graphs
import jetstream_messages as sky
from bluesky_accounts import FEED, SKELETON, Account
from jetstream_messages import did
from served import Server, eventually
from simgraph.connectors.bluesky import reader_store
from simgraph.connectors.bluesky.admission import Limits
from simgraph.connectors.bluesky.budget import plan_circle
from simgraph.connectors.bluesky.circle import Circle
from simgraph.connectors.bluesky.deletions import Deletions
from simgraph.connectors.bluesky.intake import Intake
from simgraph.connectors.bluesky.streaming import StreamOptions, prepare_stream
from simgraph.errors import InvalidInputError
from simgraph.files.platforms.jetstream import Translator, message_in
from simgraph.jobs.asking import recommend
from simgraph.jobs.loading import load_engine
from simgraph.network.events import Event
from streamed import add, ids, pairs, send

DAY = 86_400
NOW = int(time.time()) - 3600  # so that every message is in the past, and every post live


def uri(name, at=NOW):
    return sky.uri(name, at)


def post(name, at=NOW, **record):
    return sky.post(name, at, **record)


def like(name, author, at=NOW):
    return sky.like(name, uri(author), author, at)


def follow(name, target, collection=sky.FOLLOW, at=NOW):
    return sky.follow(name, target, target, at, collection)


def served(home, user="anyone"):
    return {item["post"] for item in recommend(home, user)["items"]}


def readers(home):
    return {reader.did for reader in reader_store.enrolled(home.database)}


def visit(home, *names):
    prepare_stream(home, StreamOptions("ws://unused", enrol=True))
    reader_store.note_visits(home, list(map(did, names)))


def stay_away(home, name, days):
    home.database.run("MATCH (n:User {id: $id}) SET n.bluesky_seen = $at", id=did(name), at=NOW - days * DAY)


@pytest.fixture
def members(tmp_path):
    def members(*lines):
        (tmp_path / "members.txt").write_text("\ufeff# members\r\n\r\n" + "\r\n".join(lines), "utf-8")
        return tmp_path / "members.txt"

    return members


def test_one_command_gives_a_new_reader_a_personal_feed(
    environment, home, network, start_jetstream, tmp_path
):
    ann, jetstream = Account(did("ann")), start_jetstream()
    network.documents[ann.did], environment["SIMGRAPH_BLUESKY_FEED"] = ann.document(), FEED
    network.hold(
        *(follow("ann", "friend"), follow("ann", "foe", sky.BLOCK), like("ann", "liked"), post("liked")),
        *(post("friend"), like("twin", "liked"), like("twin", "found"), post("found")),
        *(like("twin", "foe"), post("foe"), post("stranger")),
    )
    server = Server(environment, tmp_path / "log", "--url", jetstream.url, command=("bluesky", "run"))

    def page(limit=1):
        asked = {"params": {"feed": FEED, "limit": limit}, "headers": {"Authorization": ann.token()}}
        return {
            item["post"]
            for item in httpx.get(f"{server.url}/xrpc/{SKELETON}", **asked, timeout=60).json()["feed"]
        }

    def acts():
        return str(server.get(f"/v1/users/{ann.did}/export")["pages"])

    try:
        assert page() == set()
        eventually(lambda: served(home, ann.did) == {uri("friend"), uri("found")})
        assert acts() == "[]"  # a poll is no page
        network.hold(post("later"))
        add(
            jetstream,
            post("stranger"),
            like("stranger", "friend"),
            post("friend", NOW + 1),
            like("twin", "later"),
        )
        eventually(lambda: page(30) == {uri("friend"), uri("found"), uri("friend", NOW + 1), uri("later")})
        assert did("stranger") not in ids(home, "User")
        add(jetstream, like("ann", "found", time.time()))
        eventually(lambda: "'like'" in acts())
    finally:
        assert server.stop() == 0
    assert "Traceback" not in server.log.read_text()


def test_a_stream_that_fails_ends_the_command_with_its_reason(environment, home, start_jetstream):
    jetstream = start_jetstream()
    jetstream.faults = [("refuse", 404)]
    command = [sys.executable, "-m", "simgraph", "bluesky", "run", "--port", "0", "--url", jetstream.url]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False)
    assert "answered 404" in ran.stderr.splitlines()[-1]


def test_an_outsiders_post_is_served_only_once_it_is_known(home, network, start_jetstream, members):
    records = {
        "plain": {"langs": ["de"]},
        "english": {"langs": ["en"]},
        "reply": {"langs": ["de"], "reply": {"parent": {"uri": uri("plain")}}},
        **{name: {"langs": ["de"]} for name in ("adult", "cleared", "spam", "shy", "gone")},
    }
    network.hold(*(post(name, **record) for name, record in records.items()), sky.opt_out("shy"))
    network.labels = {uri("adult"): [{"val": "porn"}], uri("spam"): [{"val": "spam"}]}
    network.labels[uri("cleared")], network.gone = [{"val": "porn", "neg": True}], {uri("gone")}
    options = {"accounts": members(did("a")), "languages": ["de"]}
    jetstream, own = start_jetstream(), post("a", langs=["de"])
    for failing in "getPosts", "listRecords":
        network.refuse = lambda method, _, failing=failing: method == failing and 503
        send(home, jetstream, own, *(like("a", name) for name in records), like("x", "other"), **options)
        assert served(home) == {uri("a")}
        home.database.run("MATCH (n:User) REMOVE n.bluesky_checked")
    assert pairs(home, "LIKED") == {(did("a"), uri(name)) for name in records}

    network.refuse = lambda *_: None
    send(home, jetstream, post("x"), **options)
    assert served(home) == {uri("a"), uri("plain"), uri("cleared")}


def test_a_followed_accounts_post_waits_for_its_opt_out_but_not_for_the_appview(
    home, network, start_jetstream
):
    network.hold(follow("r", "open"), follow("r", "shy"), sky.opt_out("shy"))
    jetstream, network.refuse = start_jetstream(), lambda method, _: method == "getPosts" and 503
    visit(home, "r")
    send(home, jetstream, post("x"), enrol=True)
    reply = post("open", NOW + 1, reply={"parent": {"uri": uri("x")}})
    send(home, jetstream, post("open"), reply, post("shy"), follow("open", "x"), enrol=True)
    assert served(home) == {uri("open")}
    assert did("x") not in ids(home, "User")


def test_members_history_outlasts_failures_and_renamings(home, network, start_jetstream, members):
    network.hold(*(follow("a", f"f{n}") for n in range(150)), follow("a", "foe", sky.BLOCK), sky.opt_out("a"))
    network.hold(like("a", "x"), sky.like("a", uri("old", NOW - 9 * DAY), "old", NOW - 8 * DAY))
    jetstream, listed = start_jetstream(), members("@Ann.test", "typo.test")
    with pytest.raises(InvalidInputError, match="None of the listed handles"):
        send(home, jetstream, accounts=listed)
    network.handles["ann.test"], network.refuse = did("a"), lambda _, query: "cursor" in query and 500
    assert (
        send(home, jetstream, sky.delete("a", sky.FOLLOW, "f149", NOW), accounts=listed)["without_history"]
        == 1
    )
    assert (len(pairs(home, "FOLLOWS")), pairs(home, "BLOCKS")) == (99, {(did("a"), did("foe"))})
    assert (ids(home, "User", "n.opted_out"), pairs(home, "LIKED")) == ({did("a")}, {(did("a"), uri("x"))})

    network.handles["ann.test"], network.refuse = did("impostor"), lambda *_: None
    assert send(home, jetstream, post("a"), post("impostor"), accounts=listed)["without_history"] == 0
    assert (len(pairs(home, "FOLLOWS")), ids(home, "Post", "n.published > 0")) == (149, {uri("a")})
    reader_store.note_visits(home, [did("visitor")])
    assert (readers(home), ids(home, "SimGraphVisit")) == ({did("a")}, set())


def test_a_reader_who_stays_away_is_dropped_but_not_their_blocks(home, network, start_jetstream):
    network.hold(
        follow("away", "x"), follow("away", "foe", sky.BLOCK), sky.opt_out("away"), follow("here", "x")
    )
    jetstream = start_jetstream()
    graphs.send(home, Event("delete_user", NOW, did("erased")))
    visit(home, "away", "here", "erased")
    send(home, jetstream, post("x"), enrol=True)
    assert readers(home) == {did("away"), did("here")}
    stay_away(home, "away", 31)
    stay_away(home, "here", 29)
    send(home, jetstream, post("y"), enrol=True)
    assert (readers(home), pairs(home, "FOLLOWS")) == ({did("here")}, {(did("here"), did("x"))})
    assert (pairs(home, "BLOCKS"), ids(home, "User", "n.opted_out")) == (
        {(did("away"), did("foe"))},
        {did("away")},
    )


def test_a_newcomer_takes_no_active_readers_place(home, start_jetstream, monkeypatch):
    monkeypatch.setattr("simgraph.connectors.bluesky.enrolment.most_readers", lambda _: 2)
    jetstream = start_jetstream()
    for newcomers, days, expected in ("ab", 0, "ab"), ("cd", 6, "ab"), ("cd", 8, "bc"):
        stay_away(home, "a", days)
        for name in newcomers:
            visit(home, name)
        send(home, jetstream, post("x"), enrol=True)
        assert readers(home) == set(map(did, expected))


def test_a_burst_of_newcomers_is_paced_and_bounded(home, start_jetstream, monkeypatch):
    monkeypatch.setattr("simgraph.connectors.bluesky.enrolment._READERS_A_SECOND", 0)
    monkeypatch.setattr(reader_store, "_MOST_VISITS", 25)
    visit(home, *(f"r{n}" for n in range(40)))
    send(home, start_jetstream(), post("x"), enrol=True)
    assert (len(readers(home)), len(ids(home, "SimGraphVisit"))) == (10, 15)


def test_a_backdated_history_earns_no_trust(home, network, start_jetstream):
    residents = [Event("like", NOW - days * DAY, f"u{n}", f"p{n}") for n in range(9) for days in (20, 0)]
    graphs.send(home, *residents, Event("like", NOW, "u0", "new"))
    network.hold(follow("r", "x", at=NOW - 900 * DAY))
    visit(home, "r")
    send(home, start_jetstream(), post("y"), enrol=True)
    state = load_engine(home)[0].state
    trust = {user: state.trust.standings.trust[state.network.find_user(user)] for user in ("u1", did("r"))}
    assert trust == {"u1": 1, did("r"): 0}


def test_busy_readers_shorten_what_is_kept_and_many_accounts_end_enrolment(
    open_home, network, start_jetstream
):
    home = open_home(bluesky_budget_mb=500)
    intake = Intake(home, Limits(Translator(), circle := Circle(), True, Deletions()))
    circle.members.add(did("m"))
    kept = []
    for _ in range(3):
        plan_circle(home, intake, circle)
        kept.append(intake.kept_seconds / DAY)
        for _ in range(700):
            circle.keeps(message_in(like("m", "x")))
    assert 7 == kept[0] > kept[1] > kept[2] == 3

    home.database.run("UNWIND range(1, 60000) AS n CREATE (:User {id: toString(n)})")
    visit(home, "r")
    send(home, start_jetstream(), post("x"), enrol=True)
    assert readers(home) == set()
