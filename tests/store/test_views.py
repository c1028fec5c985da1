"""Views in Neo4j's lists, and in memory."""

import random
import time

import pandas as pd
import pytest

from graphs import facts_of, send, stored_network
from simgraph.config import sizing
from simgraph.engine.forgetting import forget_views
from simgraph.jobs.importing import export_tables, import_tables
from simgraph.jobs.loading import load_engine
from simgraph.jobs.pruning import prune
from simgraph.jobs.user_export import export_user
from simgraph.network.events import Event
from simgraph.store import erasure, migrations, state
from simgraph.store.views import VIEWS_A_LIST

NOW, DAY = int(time.time()), 86_400


def lists(home):
    return sorted(size for (size,) in home.database.run("MATCH (v:SimGraphViews) RETURN size(v.posts)"))


def exported(home, folder):
    export_tables(home, folder, "parquet")
    rows = pd.read_parquet(folder / "seen.parquet")
    assert not rows.duplicated(list(rows.columns[:2])).any()
    return len(rows)


def held(home):
    return set(facts_of(load_engine(home)[0].state.network)["seen"])


def test_views_fill_lists_and_each_comes_back_once_with_its_first_time(home, tmp_path):
    draw, first = random.Random(0), {}
    for _ in range(30):
        views = [(draw.choice("ab"), f"p{draw.randrange(200)}", NOW - draw.randrange(999)) for _ in range(30)]
        send(home, *(Event("seen", at, user, post) for user, post, at in views))
        for user, post, at in views:
            first[user, post] = min(at, first.get((user, post), at))
    assert facts_of(stored_network(home))["seen"] == first
    assert exported(home, tmp_path / "out") == len(first)
    own = {(row["post"], row["time"]) for row in export_user(home, "a")["seen"]}
    assert own == {(post, at) for (user, post), at in first.items() if user == "a"}
    assert len(lists(home)) <= 900 // VIEWS_A_LIST + 2
    assert sizing.stored_size(home.database, home.settings).live_seen >= len(first)


def test_only_the_views_of_live_posts_are_held_unless_the_clock_may_have_jumped(home):
    posts = {"old": NOW - 5 * DAY, "live": NOW - DAY}
    send(home, *(Event("post", at, "w", post) for post, at in posts.items()))
    send(home, *(Event("seen", NOW, "u", post) for post in ("old", "live", "coming")))
    send(home, Event("seen", NOW - 5 * DAY, "u", "never came"))
    assert held(home) == {("u", "live"), ("u", "coming")}

    whole = stored_network(home)
    assert len(facts_of(whole)["seen"]) == 4
    list(forget_views(whole, NOW - 3 * DAY))
    assert set(facts_of(whole)["seen"]) == held(home)

    state.set_state(home.database, steady_time=NOW - 4 * DAY)
    assert len(held(home)) == 4


def test_an_import_adds_only_the_views_that_are_new_or_earlier(home):
    def seen(*rows):
        import_tables(home, {"seen": pd.DataFrame(rows, columns=["user", "post", "time"], dtype=object)})
        return facts_of(stored_network(home))["seen"]

    assert seen(("u", "a", NOW), ("u", "b", None)) == {("u", "a"): NOW, ("u", "b"): -float("inf")}
    seen(("u", "a", NOW), ("u", "b", None))
    assert lists(home) == [2]
    assert seen(("u", "a", NOW - 1), ("u", "b", NOW)) == {("u", "a"): NOW - 1, ("u", "b"): NOW}


def test_erasing_and_pruning_take_views_along(open_home):
    home = open_home(retention_days=10)
    send(home, Event("post", NOW - 20 * DAY, "w", "old"), *(Event("post", NOW, "w", post) for post in "ab"))
    send(home, *(Event("seen", NOW - 19 * DAY, user, "old") for user in ("u", "gone", "idle")))
    send(home, *(Event("seen", NOW, user, post) for user in ("u", "gone") for post in ("a", "b", "coming")))
    send(home, Event("delete_user", NOW, "gone"), Event("delete_post", NOW, post="b"))
    erasure.purge(home.database)
    assert lists(home) == [1, 4]
    send(home, Event("seen", NOW, "u", "new"))  # it must not inherit the number of a removed post
    prune(home)
    assert lists(home) == [3]
    assert {post for _, post in facts_of(stored_network(home))["seen"]} == {"a", "coming", "new"}


@pytest.mark.parametrize("count", [1, VIEWS_A_LIST, 2 * VIEWS_A_LIST + 1])
def test_the_migration_packs_every_view_and_can_be_repeated(home, count):
    run = home.database.run
    run(
        """CREATE (u:User {id: 'u'}), (u)-[:SAW {at: 5, weight: 2.0}]->(:Post {id: 'weighed'})
        FOREACH (n IN range(1, $count) | CREATE (u)-[:SAW {at: nullIf(n, 1)}]->(:Post {id: 'p' + n}))""",
        count=count,
    )
    before = facts_of(stored_network(home))["seen"]
    for _ in range(2):
        run("MATCH (state:SimGraphState) SET state.migrations = state.migrations[..8]")
        migrations.migrate(home.database)
        assert facts_of(stored_network(home))["seen"] == before
        assert (sum(lists(home)), len(before)) == (count, count + 1)
    assert [weight for (weight,) in run("MATCH ()-[view:SAW]->() RETURN view.weight")] == [2]
