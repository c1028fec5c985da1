"""Named feeds and the rest of a feed page, as a site meets them."""

import csv
import http.client
import json
import time

import httpx
import pandas as pd
import pytest

from graphs import send
from served import event, eventually
from simgraph.errors import ConflictError, InvalidInputError, NotFoundError
from simgraph.jobs import feeds
from simgraph.network.events import Event
from simgraph.store import erasure
from simgraph.store import feeds as stored

NOW, DAY = int(time.time()), 86_400


def posts_of(page):
    return [item["post"] for item in page["items"]]


def test_a_site_shapes_its_feed_page(start_server, simadmin):
    server = start_server()
    server.send(
        *(event("follow", "reader", target=author) for author in "ab"),
        event("user", "a", handle="mill"),
        event("post", "a", post="tea", text="Green #tea leaves", time=NOW - 60),
        event("post", "b", post="x,y", text="Black tea leaves", hashtags=["#Tea"], time=NOW - 7200),
        event("post", "b", post="spicy", sensitive=True, time=NOW - 600),
        event("post", "c", post="filler", time=NOW - 30),
    )
    first = server.page("reader", limit=2)
    assert (posts_of(first), first["caught_up"]) == (["tea", "x,y"], False)
    assert first["items"][0]["reason"] == "Posted by mill, whom you follow."
    second = server.page("reader", cursor=first["cursor"])
    assert (posts_of(second), second["caught_up"]) == (["filler"], True)
    assert posts_of(server.http.get("/v1/users/reader/recommendations?exclude=tea,x%2Cy").json()) == [
        "filler"
    ]
    too_long = http.client.HTTPConnection(server.url.removeprefix("http://"))
    too_long.request("GET", f"/v1/users/reader/recommendations?exclude={'p,' * 40_000}")
    assert (too_long.getresponse().status, too_long.close()) == (431, None)
    assert server.http.get("/v1/posts/tea/similar?user=reader&user=a").status_code == 422
    assert posts_of(server.page("reader", hashtag="tea")) == ["tea", "x,y"]
    assert posts_of(server.get("/v1/posts/tea/similar", user="reader")) == ["x,y"]

    made = server.http.put("/v1/feeds/late", json={"sensitive": True, "max_age_hours": 1}).json()
    assert server.http.put("/v1/feeds/late", json=made).json() == made == server.get("/v1/feeds/late")
    late = server.page("reader", feed="late", limit=1)
    assert posts_of(late) + posts_of(server.page("reader", cursor=late["cursor"])) == [
        "tea",
        "spicy",
        "filler",
    ]
    assert server.get("/v1/users/reader/explanation", post="x,y", feed="late")["reason"] == "too_old"
    assert posts_of(simadmin("recommend", "reader", "--feed", "late", "--json")) == ["tea", "spicy", "filler"]

    simadmin("feeds", "set", "late", "boosts.authors.a=0.001", "max_age_hours=null")
    eventually(lambda: posts_of(server.page("reader", feed="late"))[:2] == ["spicy", "x,y"])
    assert server.http.post("/v1/feeds/late/rollback").json() == made
    assert server.http.delete("/v1/feeds/late").json() == {"deleted": "late"}
    assert server.http.get("/v1/users/reader/recommendations?feed=late").status_code == 404
    assert [feed["name"] for feed in server.get("/v1/feeds")["items"]] == ["default"]

    keys = {
        scope: simadmin("keys", "create", scope, "--scope", scope, "--json")["key"]
        for scope in ("read", "write")
    }

    def call(scope, method, path, body=None):
        return httpx.request(
            method, server.url + path, json=body, headers={"Authorization": f"Bearer {keys[scope]}"}
        )

    eventually(lambda: call("write", "GET", "/v1/feeds").status_code == 200)
    ranked = call("read", "POST", "/v1/users/reader/rank", {"posts": ["filler", "spicy", "tea"]}).json()
    assert (posts_of(ranked), ranked["left_out"]) == (["tea", "filler"], {"spicy": "sensitive"})
    assert call("read", "POST", "/v1/users/reader/rank", {"posts": ["p"] * 1001}).status_code == 422
    assert call("write", "PUT", "/v1/feeds/default", {}).status_code == 403
    assert call("read", "GET", "/v1/users/reader/export").status_code == 403
    assert call("write", "GET", "/v1/users/a/export").json() == simadmin("export", "--user", "a", "--json")


def test_changes_roll_back_one_by_one_as_far_as_they_are_kept(home, monkeypatch):
    monkeypatch.setattr(stored, "KEPT_VERSIONS", 3)
    for hours in (1, 2, 3, 3):
        feeds.put(home, "f", {"max_age_hours": hours})
    feeds.delete(home, "f")
    assert [feeds.roll_back(home, "f")["max_age_hours"] for _ in range(2)] == [3, 2]
    with pytest.raises(ConflictError, match="no earlier version"):
        feeds.roll_back(home, "f")
    assert feeds.put(home, "f", {})["version"] == 5

    feeds.put(home, "default", {"explore": 0.5})
    feeds.delete(home, "default")
    assert [
        feeds.named(home, "default").explore,
        *(feeds.roll_back(home, "default")["explore"] for _ in range(2)),
    ] == [0, 0.5, 0]
    with pytest.raises(NotFoundError, match="no feed 'g'"):
        feeds.delete(home, "g")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"max_age": 1}, "max_age: there is no such setting"),
        ({"weights": {"trends": 2}}, "weights.trends"),
        ({"boosts": {"authors": {"a": 0}}}, "boosts.authors.a"),
        ({"pinned": [{"post": "p"}]}, "pinned.0.until"),
        ({"pinned": [{"post": "p", "until": "2027-01-01T00:00"}]}, "pinned.0.until"),
        ({"sensitive": "no"}, "sensitive"),
        ([], "settings"),
    ],
)
def test_a_wrong_setting_is_named(settings, named):
    with pytest.raises(InvalidInputError, match=named):
        feeds.put(None, "f", settings)


def test_an_erased_id_leaves_every_version_of_a_feed(home):
    send(home, Event("post", NOW, "leaver", "their post"))
    pins = [{"post": post, "until": NOW + 60} for post in ("their post", "other")]
    for boost in (2, 3):
        feeds.put(home, "f", {"boosts": {"authors": {"leaver": boost, "stayer": boost}}, "pinned": pins})
    send(home, Event("delete_user", NOW, "leaver"))
    erasure.purge(home.database)
    assert feeds.put(home, "g", {"boosts": {"authors": {"leaver": 2}}})["boosts"]["authors"] == {}
    held = str(home.database.run("MATCH (feed:SimGraphFeed) RETURN properties(feed)"))
    assert [word in held for word in ("leaver", "their post", "stayer", "other")] == [
        False,
        False,
        True,
        True,
    ]


def test_a_users_export_has_their_own_acts_and_no_one_elses_private_ones(home, simadmin):
    own = [Event(kind, NOW, "me", "p") for kind in ("like", "click", "bookmark", "seen")]
    others = [
        Event(kind, NOW, f"secret {kind}", post)
        for kind in ("like", "click", "show_less")
        for post in ("p", "mine")
    ]
    others += [Event(kind, NOW, f"secret {kind}", target="me") for kind in ("block", "mute")]
    posts = [
        Event("post", NOW, "author", "p", text="Volcanoes"),
        Event("post", NOW, "me", "mine", text="Hello", quote_of="p"),
    ]
    send(
        home,
        *posts,
        *own,
        *others,
        Event("retweet", NOW, "public", "p"),
        Event("user", NOW, "me", handle="mill", interests=["hello"]),
    )
    simadmin("rebuild", "--candidates", "cosharers")
    data = simadmin("export", "--user", "me", "--json")
    assert "secret" not in json.dumps(data)
    assert (data["profile"]["handle"], data["profile"]["interests"]) == ("mill", ["hello"])
    assert [(post["post"], post["text"], post["quote_of"]) for post in data["posts"]] == [
        ("mine", "Hello", "p")
    ]
    assert [data[table] for table in ("likes", "clicks", "bookmarks", "seen")] == [
        [{"post": "p", "time": NOW}]
    ] * 4
    inferred = data["inferred"]
    assert (inferred["similar_users"], inferred["unnamed_similar_users"]) == (["public"], 1)
    assert [one["term"] for one in inferred["interests"]] == ["hello", "volcanoes"]


def test_a_digest_has_the_best_unseen_posts_of_its_period(home, simadmin, tmp_path):
    ages = {"too old": 8, "best": 6, "seen": 5, "staff": 2, "=plain": 1}
    events = [
        Event("post", NOW - days * DAY, "author", post, group="g" if post == "staff" else None)
        for post, days in ages.items()
    ]
    events += [Event("follow", NOW - 9 * DAY, "reader", target=user) for user in ("author", "f1", "f2")]
    events += [Event("retweet", NOW - 6 * DAY, user, "best") for user in ("f1", "f2")]
    send(home, *events, Event("seen", NOW, "reader", "seen"), Event("suspend", NOW, "banned"))
    for name in ("d.parquet", "d.jsonl", "d.csv"):
        assert simadmin("digest", "--days", 7, "--out", tmp_path / name, "--json")["users"] == 4
    table = pd.read_parquet(tmp_path / "d.parquet")
    assert table[table.user == "reader"][["rank", "post"]].values.tolist() == [[1, "best"], [2, "=plain"]]
    assert pd.read_json(tmp_path / "d.jsonl", lines=True).post.tolist() == table.post.tolist()
    with (tmp_path / "d.csv").open(newline="") as file:
        assert [row["post"] for row in csv.DictReader(file) if row["user"] == "reader"] == ["best", "'=plain"]
