import gzip
import json

import pytest

import jetstream_messages as sky
from jetstream_messages import T0, did, uri
from simgraph.errors import InvalidInputError
from simgraph.files.staging import stage


def lines(*documents):
    return "".join((one if isinstance(one, str) else json.dumps(one)) + "\n" for one in documents)


def by_id(result, table="posts"):
    return {row.pop(table[:-1]): row for row in map(dict, result[table])}


def tweet(id_, user, protected=False, **more):
    account = {"id_str": user, "screen_name": f"name{user}", "protected": protected}
    return {
        "id_str": id_,
        "created_at": "Sun Sep 20 17:34:00 +0000 2020",
        "user": account,
        "text": "Hi",
    } | more


LINK = {"urls": [{"url": "https://t.co/x", "expanded_url": "https://example.org/a"}]}
WHOLE = tweet(
    "1307553596154798082",
    "1",
    text="Salt &amp; pe…",
    extended_tweet={"full_text": "Salt &amp; #Pepper https://t.co/x", "entities": LINK},
    lang="en",
    in_reply_to_status_id_str="5",
    possibly_sensitive=True,
)
TWEETS = [
    {"limit": {"track": 3}},
    tweet("11", "2", retweeted_status=WHOLE),
    tweet("12", "3", protected=True),
    tweet("13", "2", lang="und", quoted_status=tweet("14", "3", protected=True)),
    tweet("15", "2"),
    {"delete": {"status": {"id_str": "15"}}},
]


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "a.jsonl": lines(*TWEETS),
        "a.json": json.dumps(TWEETS),
        "indented.json": json.dumps(TWEETS, indent=2),
        "old-mac.json": json.dumps(TWEETS, indent=2).replace("\n", "\r"),
        "joined.json": "\n".join(json.dumps(one, indent=1) for one in TWEETS),
        "windows.txt": lines(*TWEETS).replace("\n", "\r\n\r\n").encode("utf-16"),
        "likes.jsonl.gz": gzip.compress(lines(*TWEETS).encode()),
    }.items(),
    ids=lambda value: value if len(value) < 20 else "",
)
def test_twitter_v1_however_it_was_saved(read, name, content):
    result = read({name: content})
    posts = by_id(result)
    assert set(posts) == {"1307553596154798082", "5", "13", "14"}
    assert posts["1307553596154798082"] == {
        "author": "1",
        "published": 1600623240,
        "first_seen": 1600623240,
        "text": "Salt & #Pepper https://example.org/a",
        "hashtags": ["pepper"],
        "lang": "en",
        "reply_to": "5",
        "sensitive": True,
    }
    assert (posts["13"]["quote_of"], posts["14"]) == ("14", {})
    assert "lang" not in posts["13"]
    assert result.pairs("retweets") == [("2", "1307553596154798082")]
    assert result["users"] == [{"user": "1", "handle": "name1"}, {"user": "2", "handle": "name2"}]
    assert not result.rejects


def test_a_broken_line_costs_only_itself(read):
    half = tweet("2", "2", retweeted_status={"user": {"id_str": "9"}})
    future = tweet("3", "3", created_at="Sun Sep 20 17:34:00 +0000 2099")
    broken = ['d": 1}', half, future, tweet({"a": 1}, "4"), "7", "[" * 5000, tweet("6", "6", text=5)]
    result = read({"a.jsonl": lines(*broken, tweet("1", "1"))})
    assert (set(by_id(result)), set(by_id(result, "users"))) == ({"1"}, {"1"})
    assert list(result.reasons) == [1, 2, 3, 4, 5, 6, 7]
    assert result.reasons[2] == "it has no 'created_at'"
    assert "in the future" in result.reasons[3]


@pytest.mark.parametrize(
    "write", [lambda tweets: lines(*tweets), lambda tweets: json.dumps(tweets, indent=1)]
)
def test_half_a_surrogate_pair_costs_no_tweet(read, write):
    whole = "\U0001f600" * 20_000  # longer than one read of a list
    texts = {"Cut \ud83d": "Cut \ufffd", "\ude00\ud83d\u2026": "\ufffd\ufffd\u2026", whole: whole}
    result = read({"a.json": write([tweet(str(i), "1", text=text) for i, text in enumerate(texts)])})
    assert [row["text"] for row in result["posts"]] == list(texts.values())


def test_a_file_that_only_resembles_a_platforms_is_refused(read):
    scraped = {"source_platform": "twitter.com", "data": {"legacy": {"id_str": "1"}, "user": {}}}
    with pytest.raises(InvalidInputError, match=r"looks like twitter-v1, but .*line 1: it has no 'user'"):
        read({"a.ndjson": lines(scraped, scraped)})


def test_an_endless_number_is_refused(read):
    with pytest.raises(InvalidInputError, match="integer overflow"):
        read({"a.json": json.dumps(TWEETS, indent=1).replace(": 3", ": " + "9" * 5000)})


def test_a_list_that_is_cut_short_is_refused(read):
    with pytest.raises(InvalidInputError, match="breaks after 5 objects"):
        read({"a.json": json.dumps(TWEETS)[:-20]})


def tweet2(id_, author, **more):
    return {"id": id_, "author_id": author, "created_at": "2021-09-20T17:34:00.000Z", "text": "Hi"} | more


def retweet2(id_, author, original):
    return tweet2(id_, author, referenced_tweets=[{"type": "retweeted", "id": original}])


def test_twitter_v2_pages(read):
    gone, edits = "1380175475545362437", {"edit_history_tweet_ids": ["20", "21"]}
    page = {
        "data": [
            retweet2("1", "a", "21"),
            retweet2("2", "a", gone),
            retweet2("3", "a", "30"),
            tweet2("4", "p"),
            tweet2("6", "a", referenced_tweets=[{"type": "quoted", "id": "21"}], possibly_sensitive=True),
        ],
        "includes": {
            "users": [{"id": "a", "username": "ann"}, {"id": "p", "username": "pat", "protected": True}],
            "tweets": [
                tweet2("21", "b", text="Go https://t.co/x", entities=LINK, **edits),
                tweet2("30", "p"),
            ],
        },
    }
    result = read({"a.jsonl": lines(page, {"errors": [{"title": "Not Found"}]}, {"data": tweet2("5", "a")})})
    posts = by_id(result)
    assert set(posts) == {"20", gone, "5", "6"}
    assert (posts["6"]["quote_of"], posts["6"]["sensitive"]) == ("20", True)
    assert posts["20"]["text"] == "Go https://example.org/a"
    assert posts[gone] == {"first_seen": 1617894450}
    assert result.pairs("retweets") == [("a", gone), ("a", "20")]
    assert set(by_id(result, "users")) == {"a", "b"}
    assert not result.rejects


@pytest.mark.parametrize("kind", ["retweeted", "reposted"])
def test_x_says_post_for_tweet(read, kind):
    original = tweet2("21", "b", edit_history_post_ids=["20", "21"], note_post={"text": "Hi again"})
    repost = tweet2("22", "a", referenced_posts=[{"type": kind, "id": "21"}])
    for documents in (
        [{"data": [repost], "includes": {"posts": [original]}}],
        [repost | {"referenced_posts": [original | {"type": kind}]}],
    ):
        result = read({"a.jsonl": lines(*documents)})
        assert [(row["post"], row["author"], row["text"]) for row in result["posts"]] == [
            ("20", "b", "Hi again")
        ]
        assert result.pairs("retweets") == [("a", "20")]


def test_an_unknown_kind_of_reference_is_no_post(read):
    result = read({"a.jsonl": lines(tweet2("2", "a", referenced_tweets=[{"type": "Retweeted", "id": "1"}]))})
    assert (result["posts"], list(result.reasons)) == ([], [1])


def test_twitter_v2_follows_take_their_direction_from_the_request(read):
    def request(end):
        return {"__twarc": {"url": f"https://api.twitter.com/2/users/7/{end}?max_results=1000"}}

    page = {"data": [{"id": "1", "username": "ann"}], **request("following")}
    result = read({"a.jsonl": lines(page, {"id": "2", "username": "bo", **request("followers")})})
    assert result["follows"] == [{"source": "2", "target": "7"}, {"source": "7", "target": "1"}]


def status(id_, visibility="public", **more):
    account = {"id": f"u{id_}", "acct": "ann@example.org"}
    return {
        "id": id_,
        "created_at": "2020-09-20T17:34:00Z",
        "visibility": visibility,
        "account": account,
    } | more


def test_mastodon_imports_public_statuses_only(read):
    content = (
        '<p>A &lt;b&gt; <a href="https://m.example/Tea" class="mention hashtag">#<span>Tea</span></a></p>'
        '<p><a href="https://example.org/?a=1&amp;b=2">this</a></p>'
    )
    statuses = [
        status("2", reblog=status("1", content=content, language="en", in_reply_to_id="0")),
        *(status("3", visibility) for visibility in ("unlisted", "private", "direct")),
        status("4", reblog=status("5", "unlisted")),
        status("6", "private", reblog=status("1")),
        status("7", local_only=True),
    ]
    result = read({"a.json": json.dumps(statuses)})
    assert set(by_id(result)) == {"0", "1"}
    assert by_id(result)["1"]["text"] == "A <b> #Tea\nthis https://example.org/?a=1&b=2"
    assert result.pairs("retweets") == [("u2", "1")]
    assert {file.kind: file.rows for file in result.summary.files}["not_public"] == 6


def test_mastodons_discovery_warnings_and_quotes(read):
    def by(id_, discoverable, **more):
        return status(id_, account={"id": f"u{id_}", "acct": id_, "discoverable": discoverable}, **more)

    quoted = by("1", True, sensitive=True, content="#Tea", tags=[{"name": "tea"}, {"name": "Cake"}])
    statuses = [
        by("2", False, spoiler_text="Food", quote={"state": "accepted", "quoted_status": quoted}),
        by("3", None, sensitive=False, quote={"state": "accepted", "quoted_status_id": "2"}),
        status("4", quote={"state": "revoked", "quoted_status_id": "2"}),
    ]
    result = read({"a.json": json.dumps(statuses)})
    assert [row.get("discoverable") for row in result["users"]] == [True, False, False, None]
    assert [row.get("sensitive") for row in result["posts"]] == [True, True, False, None]
    assert [row.get("quote_of") for row in result["posts"]] == [None, "1", "2", None]
    assert result["posts"][0]["given_hashtags"] == ["cake"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_jetstream_capture(read, version):
    old = uri("old", T0 - 10**7)
    facet = {"index": {"byteStart": 3, "byteEnd": 19}, "features": [{"uri": "https://example.org/a/long"}]}
    tag, quoted = facet | {"features": [{"tag": "Earl-Grey"}]}, {"record": {"uri": uri("a")}}
    messages = [
        sky.post(
            "a",
            text="é example.org/a...",
            facets=[facet, tag],
            tags=["Tea"],
            createdAt="2999-01-01T00:00:00Z",
        ),
        sky.post("b", reply={"parent": {"uri": uri("a")}}, embed=quoted),
        sky.post("c", labels={"values": [{"val": "porn"}]}, embed={"record": quoted, "media": {}}),
        sky.post("e", embed={"record": {"uri": "at://did:plc:a/app.bsky.feed.generator/x"}}),
        sky.like("b", old),
        sky.like("b", uri("unseen"), "k2", createdAt="1999-01-01T00:00:00Z"),
        sky.like("b", "at://did:plc:a/app.bsky.feed.generator/x", "k3"),
        sky.like("c", uri("a"), collection=sky.REPOST),
        sky.delete("c", sky.REPOST, "k1"),
        *(sky.follow("a", "b", "k1"), sky.follow("a", "b", "k2"), sky.delete("a", sky.FOLLOW, "k1")),
        *(sky.opt_out("a"), sky.account("a", "takendown"), sky.account("a")),
        *(sky.account("b", "suspended"), sky.account("b"), sky.account("c", "throttled")),
        *(sky.post("d"), sky.account("d", "deleted")),
    ]
    if version == 2:
        messages = [sky.in_v2(one, seq) for seq, one in enumerate(messages)]
    result = read({"a.jsonl": lines(*messages)})
    posts = by_id(result)
    assert posts[uri("a")]["text"] == "é https://example.org/a/long"
    assert posts[uri("a")]["given_hashtags"] == ["earl-grey", "tea"]
    assert [posts[uri(name)].get("quote_of") for name in "bce"] == [uri("a"), uri("a"), None]
    assert posts[uri("a")]["published"] == posts[uri("unseen")]["first_seen"] == T0
    assert posts[old] == {"cited_author": did("old"), "first_seen": T0 - 10**7}
    assert {post for post, row in posts.items() if row.get("hidden")} == {uri("b")}
    assert {post for post, row in posts.items() if row.get("sensitive")} == {uri("c")}
    assert uri("d") not in posts
    assert result.pairs("likes") == [(did("b"), old), (did("b"), uri("unseen"))]
    assert (result.pairs("retweets"), result.pairs("follows")) == ([], [(did("a"), did("b"))])
    assert [row["user"] for row in result["users"] if row.get("opted_out")] == [did("a")]
    assert not result.rejects


def event(kind, user=None, **more):
    return {"type": kind, **({"user": user} if user else {}), **more}


def test_our_own_events_apply_in_order_across_files(read):
    first = lines(
        event("like", "a", post="p", time=10),
        event("unlike", "a", post="p"),
        event("like", "a", post="p", time="1970-01-01T00:00:30Z"),
        event("post", "gone", post="q", time=5),
        event("post", "a", post="secret", time=5, grup="staff"),
        event("retweet", "a", post="p"),
        event("hide", post="p"),
    )
    last = lines(event("unfollow", "a", target="b"), event("unhide", post="p"), event("delete_user", "gone"))
    result = read({"1.jsonl": first, "2.csv": "follower,followee\na,b\na,c\n", "3.jsonl": last})
    assert result["likes"] == [{"source": "a", "target": "p", "time": 30}]
    assert result.pairs("follows") == [("a", "c")]
    assert by_id(result) == {"p": {"first_seen": 10, "hidden": False}}
    assert result.reasons == {5: "grup: Extra inputs are not permitted", 6: "time is empty"}


def test_order_holds_from_one_batch_to_the_next(read, monkeypatch):
    monkeypatch.setattr("simgraph.files.platforms.batching.CHUNK_ROWS", 3)
    kinds = ["follow", "unfollow"] * 5
    events = [event(kind, "a", target=str(count)) for count in range(1, 9) for kind in kinds[:count]]
    assert read({"a.jsonl": lines(*events)}).pairs("follows") == [("a", target) for target in "1357"]


@pytest.mark.parametrize(
    "files",
    [
        {"Your archive.html": "<html>"},
        {"a.json": "window.YTD.like.part0 = []"},
        {"a.json": '[{"tweet": {}}]'},
    ],
)
def test_an_x_archive_is_explained(read, files):
    with pytest.raises(InvalidInputError, match="X account archive"):
        read(files)


@pytest.mark.parametrize(
    ("name", "counts"),
    {
        "twitter-v2/tweets.jsonl": {"retweets": 367},
        "twitter-v2/streaming_output_with_error.jsonl": {"rejected": 1},
        "bluesky/expected_v1.jsonl": {
            "likes": 105,
            "posts": 17,
            "retweets": 15,
            "follows": 6,
            "unfollows": 3,
        },
        "mastodon/api-statuses.json": {"retweets": 1, "not_public": 5},
        "twitter-v1/tweets-array.json": {"retweets": 1},
    }.items(),
)
def test_real_samples(shared_data, tmp_path, name, counts):
    path = shared_data.parent / "formats" / name
    with stage([path], now=2**31, workdir=tmp_path, rejects=tmp_path / "rejects.csv") as staged:
        summary = staged.summary
    found = {file.kind: file.rows for file in summary.files} | {"rejected": summary.rejected}
    assert found.items() >= ({"rejected": 0} | counts).items()


def test_a_real_page_and_its_flattening_agree(read, shared_data):
    page, flat = (
        read([shared_data.parent / f"formats/twitter-v2/{name}.jsonl"]) for name in ("noflat", "flat")
    )
    assert (page["posts"], page["retweets"]) == (flat["posts"], flat["retweets"])
