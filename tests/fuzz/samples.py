"""Good input of every kind, to be damaged."""

import jetstream_messages as sky
from files.test_platforms import LINK, TWEETS, retweet2, status, tweet2

# fmt: off
TABLES = {
    "retweets": [
        ["user", "post", "time", "author"],
        ["007", "p1", 1_600_000_000, "b"], ["b", "p2", 1_600_000_060, ""], ["é", "p1", 1_600_000_090, "b"],
    ],
    "follows": [
        ["follower", "followee", "time", "weight"],
        ["a", "b", "2020-09-20T17:34:00Z", 1.5], ["b", "007", "2020-09-21 08:00", 2],
    ],
    "posts": [
        ["post", "author", "time", "text", "lang", "reply_to", "group", "hidden"],
        ["p1", "b", "Sun Sep 20 17:34:00 +0000 2020", 'Say "hi",\n#Tea', "en", "", "g", "true"],
        ["p2", "a", "Sun Sep 20 17:35:00 +0000 2020", "=1+1", "pt-BR", "p1", "", ""],
    ],
    "quotes": [
        ["post", "author", "time", "quote_of", "hashtags", "sensitive", "visibility", "ungroup"],
        ["p1", "b", 1_600_000_000, "", '["tea", "b"]', "true", "followers", ""],
        ["p2", "a", 1_600_000_060, "p1", "[{'text': 'Tea'}]", "", "public", "true"],
    ],
    "users": [
        ["user", "handle", "party", "opted_out", "discoverable", "interests"],
        ["a", "ann", "D", "no", "no", "green tea; #rust"], ["b", "bo", 7, "yes", "", 'c("a", "b")'],
    ],
    "likes": [["user", "post", "date"], ["a", "p1", "21/09/2020 10:00"], ["b", "p1", "22/09/2020 9:30"]],
    "tweets": [
        ["id", "user_id", "account_id", "screen_name", "date", "time", "text", "retweeted_id", "protected"],
        ["p1", "b", "b", "bo", "2020-09-20", "17:34", "<p>Tea</p>", "NA", "FALSE"],
        ["p2", "a", "a", "ann", "2020-09-20", "17:35", "RT @bo: Tea", "p1", "FALSE"],
        ["p3", "c", "", "cy", "2020-09-20", "17:36", "Hush", "", "TRUE"],
    ],
    "edges": [["Source", "Target", "Type"], ["a", "b", "Undirected"], ["b", "c", "Directed"]],
    "hashtags": [["user", "hashtag"], ["a", "#Tea"], ["b", "nlp"]],
}
# fmt: on

EVENTS = [
    {"type": "post", "user": "a", "post": "p", "text": "#Tea", "lang": "en", "group": "g", "time": sky.T0},
    {"type": "retweet", "user": "b", "post": "p", "author": "a", "time": "2020-09-20T17:34:00Z"},
    {"type": "unretweet", "user": "b", "post": "p"},
    {"type": "follow", "user": "a", "target": "b", "time": sky.T0 + 0.5},
    {"type": "user", "user": "a", "handle": "ann", "discoverable": False, "interests": ["tea"]},
    {"type": "post", "user": "b", "post": "q", "quote_of": "p", "hashtags": ["a"], "time": sky.T0},
    {"type": "hide", "post": "p"},
    {"type": "delete_user", "user": "c"},
]

_FACET = {"index": {"byteStart": 3, "byteEnd": 19}, "features": [{"uri": "https://example.org/a/long"}]}
_JETSTREAM = [
    sky.post("a", text="é example.org/a...", facets=[_FACET], tags=["Tea"], langs=["en"]),
    sky.post(
        "b", reply={"parent": {"uri": sky.uri("a")}}, embed={"external": {"uri": "https://example.org"}}
    ),
    sky.post("c", labels={"values": [{"val": "gore"}]}, embed={"record": {"uri": sky.uri("a")}}),
    sky.like("b", sky.uri("a")),
    sky.delete("b", sky.LIKE, "k1"),
    sky.follow("a", "b"),
    sky.opt_out("a"),
    sky.account("b", "suspended"),
    sky.message("a", "identity", handle="ann.example.org"),
]
_TOOT = status(
    "1", content='<p>A &lt; <a href="https://example.org">b</a></p>', language="en", tags=[{"name": "tea"}]
)

DOCUMENTS = {
    "events": EVENTS,
    "jetstream-1": _JETSTREAM,
    "jetstream-2": [sky.in_v2(message, seq) for seq, message in enumerate(_JETSTREAM)],
    "mastodon": [
        status("2", reblog=_TOOT),
        status("3", in_reply_to_id="1", spoiler_text="Food"),
        status("4", sensitive=True, quote={"state": "accepted", "quoted_status": _TOOT}),
    ],
    "twitter-1": TWEETS,
    "twitter-2": [
        {
            "data": [retweet2("1", "a", "21"), retweet2("2", "a", "1380175475545362437")],
            "includes": {
                "users": [{"id": "a", "username": "ann"}],
                "tweets": [tweet2("21", "b", entities=LINK, edit_history_tweet_ids=["20", "21"], lang="en")],
            },
        },
        {"id": "2", "username": "bo", "__twarc": {"url": "https://api.twitter.com/2/users/7/followers"}},
    ],
}
