"""What pruning and erasure remove stays away, and what they must keep stays."""

import itertools
import time

import pandas as pd
import pytest

from graphs import facts_of, send, stored_graph
from neo4j_fixtures import emptied
from simgraph.errors import InvalidInputError
from simgraph.jobs import asking
from simgraph.jobs.importing import export_tables, import_tables
from simgraph.jobs.loading import load_network
from simgraph.jobs.pruning import prune
from simgraph.jobs.recommender import Recommender
from simgraph.jobs.status import status
from simgraph.network.events import Event
from simgraph.store import erasure, log, state
from simgraph.store.events import Submission, commit

NOW, DAY = int(time.time()), 86400
OLD = NOW - 10 * DAY


def feed_of(home, user="stranger"):
    return {item["post"]: item["score"] for item in asking.recommend(home, user)["items"]}


def likes_of(*posts):
    return {"likes": pd.DataFrame({"user": "fan", "post": posts, "time": NOW})}


def test_a_pruned_post_comes_back_by_no_event_and_no_import(open_home, neo4j_address, tmp_path):
    home, posts = open_home(retention_days=7), ["hidden", "grouped", "blocked", "opted", "plain"]
    send(
        home,
        *(Event("post", OLD, post, post, group="staff" if post == "grouped" else None) for post in posts),
    )
    send(home, Event("hide", OLD, post="hidden"), Event("opt_out", OLD, "opted"))
    send(home, Event("block", OLD, "stranger", target="blocked"), Event("post", NOW, "plain", "new"))
    prune(home)
    send(home, *(Event("like", NOW, "fan", post) for post in posts))
    import_tables(home, likes_of(*posts))
    assert feed_of(home).keys() == {"new"}

    export_tables(home, tmp_path / "out")
    emptied(neo4j_address, tmp_path)
    send(archive := open_home(), Event("post", OLD, "plain", "plain"))
    import_tables(archive, [tmp_path / "out"])
    import_tables(archive, likes_of("hidden"))
    assert facts_of(load_network(archive))["posts"].keys() == {"plain", "new"}


def test_a_network_stays_restricted_when_its_restricted_posts_are_gone(open_home):
    home = open_home(retention_days=7)
    import_tables(
        home, {"posts": pd.DataFrame([{"post": "p", "author": "a", "time": OLD, "group": "staff"}])}
    )
    state.set_state(home.database, clock="live")
    prune(home)
    send(home, Event("like", NOW, "fan", "early", awaits_post=True))
    assert asking.explain(home, "stranger", "early")["reason"] == "awaited"
    import_tables(home, {"posts": pd.DataFrame([{"post": "early", "author": "a", "time": NOW}])})
    assert feed_of(home).keys() == {"early"}


@pytest.mark.parametrize("way", ["event", "share", "import", "after its like"])
def test_an_erased_users_late_post_is_erased_too(home, way):
    like, late = Event("like", NOW, "fan", "late"), Event("post", NOW, "gone", "late")
    send(home, Event("delete_user", NOW, "gone"), Event("post", NOW, "other", "kept"))
    if way == "import":
        import_tables(home, {"posts": pd.DataFrame([{"post": "late", "author": "gone", "time": NOW}])})
    else:
        send(home, *{"event": [late], "share": [like._replace(author="gone")]}.get(way, [like, late]))
    send(home, like, Event("like", NOW, "fan", "kept", author="gone"))
    assert feed_of(home).keys() == {"kept"}


@pytest.mark.parametrize("cuts", [(), (1,), (2,), (1, 2)])
def test_an_erased_users_post_is_not_saved_by_a_new_author_before_the_purge(home, cuts):
    events = [Event("post", NOW, "gone", "p", text="Mine"), Event("delete_user", NOW, "gone")]
    events += [Event("post", NOW, "heir", post) for post in ("p", "kept")]
    for start, end in itertools.pairwise((0, *cuts, None)):
        send(home, *events[start:end])
    erasure.purge(home.database)
    assert feed_of(home).keys() == {"kept"}


@pytest.mark.parametrize("removal", ["prune", "delete"])
def test_show_less_outlives_its_post(open_home, removal):
    home = open_home(retention_days=7)
    send(home, Event("post", OLD, "bore", "old"), Event("show_less", OLD, "reader", "old"))
    send(home, Event("post", NOW, "bore", "dull"), Event("post", NOW, "other", "fine"))
    if removal == "prune":
        prune(home)
    else:
        send(home, Event("delete_post", NOW, post="old"))
    scores = feed_of(home, "reader")
    assert status(home)["posts"] == 2
    assert scores["dull"] / scores["fine"] == pytest.approx(0.001 ** (20 / 30), rel=0.05)


def test_an_erasure_empties_the_files_of_bad_rows(home):
    rows = {
        "post": ["p", "q"],
        "author": "did:plc:ann",
        "time": [str(NOW), "ann's words"],
        "text": "my secret",
    }
    file = home.settings.home / import_tables(home, {"posts": pd.DataFrame(rows)})["rejects"]
    assert all(word in file.read_text() for word in ("did:plc:ann", "ann's words", "my secret"))
    send(home, Event("delete_user", NOW, "did:plc:ann"))
    again = home.settings.home / import_tables(home, {"posts": pd.DataFrame(rows)})["rejects"]
    for path in (file, again):
        assert pd.read_csv(path)["reason"].tolist() == ["time … is not Unix time or ISO 8601"]
        assert list(pd.read_csv(path)) == ["file", "line", "reason"]


def test_no_schedule_deletes_by_a_clock_that_has_jumped(open_home):
    """The steady time, the post and the key are 40 days behind the wall clock, as after a jump."""
    home, then = open_home(retention_days=30), NOW - 40 * DAY
    commit(database := home.database, [Submission([Event("post", then, "a", "p")], "key", "digest")])
    database.run("MATCH (receipt:SimGraphReceipt) SET receipt.at = 1000 * $at", at=then)
    state.set_state(database, steady_time=then)

    def tidy_after(days):
        state.count_time(database, time.time(), days * DAY, patience=30 * DAY)
        log.trim_receipts(database)
        result = prune(home, trust_clock=False)
        return database.run("MATCH (n:Post|SimGraphReceipt) RETURN count(n)")[0][0], "hint" in result

    assert [tidy_after(days) for days in (0.01, 2, 27, 2)] == [(2, True), (1, True), (1, True), (0, False)]


def test_a_lease_and_a_log_from_a_clock_that_ran_ahead_hold_nothing_up(home):
    send(home, Event("user", NOW, "a"))
    home.database.run("MATCH (change:SimGraphChange) SET change.at = change.at + 1000 * $days", days=4 * DAY)
    assert state.lead(home.database, "first", 4 * DAY)
    assert (state.lead(home.database, "second", 50), state.lead(home.database, "third", 50)) == (True, False)
    log.trim(home.database)
    assert log.changes_since(home.database, 0)[1] == []


def test_a_post_that_is_mentioned_without_its_author_makes_no_user(home):
    send(home, Event("post", NOW, None, "p", dated=False))
    erasure.purge(home.database)
    assert [row[:2] for row in stored_graph(home)] == [("Post", "p")]


def test_python_refuses_what_is_not_one_id(home):
    send(home, Event("user", NOW, "7", handle="Ann"), Event("post", NOW, "8", "p"))
    recommender = Recommender(home.settings.home)
    recommender.home = home
    assert [recommender.recommend(user)["post"].tolist() for user in (7, "newcomer")] == [["p"], ["p"]]
    for wrong, advice in ("@ann", "id, '7'"), (["7"], "one id"), (7.0, "one id"), (None, "one id"):
        with pytest.raises(InvalidInputError, match=advice):
            recommender.recommend(wrong)
