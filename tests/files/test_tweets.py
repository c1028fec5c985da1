"""Tables of tweets, with invented rows in the columns of each collector."""

import io

import pandas as pd
import pytest

from simgraph.errors import InvalidInputError
from simgraph.files.formats import delimited, json_lines

A, B, C = (str(1_400_000_000_000_000_000 + n) for n in (17, 28, 39))
T, ISO, V1 = 1_622_541_600, "2021-06-01T10:00:00Z", "Tue Jun 01 10:00:00 +0000 2021"

# In each, ann (7) writes A, bo (8) retweets it as B, and cy (9) answers or quotes it with C.
COLLECTED = {
    "rtweet": f"""user_id,status_id,created_at,screen_name,text,source,reply_to_status_id,is_quote,\
is_retweet,lang,quoted_status_id,retweet_status_id,retweet_text,retweet_created_at,retweet_user_id,protected
x7,x{A},{ISO},ann,Low tide,Web,NA,FALSE,FALSE,en,NA,NA,NA,NA,NA,FALSE
x8,x{B},{ISO},bo,Low tide,Web,NA,FALSE,TRUE,en,NA,x{A},Low tide,{ISO},x7,FALSE
x9,x{C},{ISO},cy,So it is,Web,x{A},FALSE,FALSE,und,NA,NA,NA,NA,NA,FALSE""",
    "twarc2": f"""id,referenced_tweets.replied_to.id,referenced_tweets.retweeted.id,author_id,\
retweeted_user_id,retweeted_username,created_at,text,source,author.id,author.created_at,author.username
{B},,{A},8,7,ann,{ISO},Low tide,Web,8,2010-01-01,bo
{C},{A},,9,,,{ISO},So it is,Web,9,2010-01-01,cy""",
    "twarc1": f"""id,created_at,parsed_created_at,user_screen_name,text,tweet_type,in_reply_to_status_id,\
retweet_or_quote_id,retweet_or_quote_screen_name,retweet_or_quote_user_id,source,user_id,user_name
{B},{V1},{ISO},bo,RT @ann: Low tide,retweet,,{A},ann,7,Web,8,Bo B
{C},{V1},{ISO},cy,So it is,quote,,{A},ann,7,Web,9,Cy C""",
    "twitwi": f"""id,timestamp_utc,local_time,user_screen_name,text,to_tweetid,user_id,user_name,\
retweeted_id,retweeted_user,retweeted_user_id,retweeted_timestamp_utc,quoted_id
{B},{T},2021-06-01T12:00:00,bo,RT @ann: Low tide,,8,Bo B,{A},ann,7,{T},
{C},{T},2021-06-01T12:00:00,cy,So it is,,9,Cy C,,,,,{A}""",
    "academictwitteR": f"""tweet_id,user_username,text,author_id,created_at,user_name,user_protected,\
sourcetweet_type,sourcetweet_id,sourcetweet_text,sourcetweet_author_id
{A},ann,Low tide,7,{ISO},Ann A,FALSE,NA,NA,NA,NA
{B},bo,RT @ann: Low…,8,{ISO},Bo B,FALSE,retweeted,{A},Low tide,7
{C},cy,So it is,9,{ISO},Cy C,FALSE,quoted,{A},Low tide,7""",
    "twint": f"""id,created_at,date,time,timezone,user_id,username,tweet,retweet,user_rt_id,\
retweet_id,reply_to
{A},2021-06-01 12:00:00 CEST,2021-06-01,12:00:00,+0200,7,ann,Low tide,False,,,[]
{B},2021-06-01 12:00:00 CEST,2021-06-01,12:00:00,+0200,8,bo,RT @ann: Low…,True,7,{A},[]
{C},2021-06-01 12:00:00 CEST,2021-06-01,12:00:00,+0200,9,cy,So it is,False,,,[{{'id': '7'}}]""",
    "flattened v1.1": f"""created_at,id,id_str,text,full_text,user.id,user.id_str,user.screen_name,\
retweeted_status.id,retweeted_status.id_str,retweeted_status.full_text,retweeted_status.user.id_str
{V1},{A},{A},Low…,Low tide,7,7,ann,,,,
{V1},{B},{B},RT,RT @ann: Low…,8,8,bo,1.4e+18,{A},Low tide,7
{V1},{C},{C},So…,So it is,9,9,cy,,,,""",
    "flattened Mastodon": f"""id,created_at,in_reply_to_id,visibility,uri,content,account.id,\
account.username,account.acct,reblog,reblog.id,reblog.visibility,reblog.content,\
reblog.account.id,reblog.account.acct
{B},{ISO},,public,https://example.org/2,,8,b,bo,,{A},public,<p>Low <b>tide</b></p>,7,ann
{C},{ISO},{A},public,https://example.org/3,<p>So it is</p>,9,c,cy,,,,,,""",
    "Hydrator": f"""created_at,id,in_reply_to_status_id,retweet_id,retweet_screen_name,text,user_screen_name,\
user_name,user_screen_name
{V1},{B},,{A},ann,RT @ann: Low tide,bo,Bo B,bo
{V1},{C},{A},,,So it is,cy,Cy C,cy""",
    "NodeXL": f"""Vertex 1,Vertex 2,Visibility,ID,Relationship,Tweet,Tweet Date (UTC),Date,Time,Imported ID,\
In-Reply-To Tweet ID,Retweet ID,Source
ann,ann,,3,Tweet,Low tide,{ISO},2021-06-01,10:00:00,{A},,,Web
bo,ann,,4,Retweet,Low tide,{ISO},2021-06-01,10:00:00,{B},,{A},Web
cy,ann,,5,Replies to,So it is,{ISO},2021-06-01,10:00:00,{C},{A},,Web""",
}
QUOTING = {"twarc1", "twitwi", "academictwitteR"}
BY_HANDLE = {"Hydrator", "NodeXL"}


def frame_of(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", ["data", "retweets"])
@pytest.mark.parametrize("collector", COLLECTED)
def test_a_table_of_tweets_gives_posts_and_retweets(read, collector, name):
    result = read({f"{name}.csv": COLLECTED[collector]})
    ann, bo, cy = ("ann", "bo", "cy") if collector in BY_HANDLE else "789"
    posts = [(row["post"], row["author"], row["text"], row.get("lang", "en")) for row in result["posts"]]
    assert posts == [(A, ann, "Low tide", "en"), (C, cy, "So it is", "en")]
    assert result["posts"][1]["published"] == T
    subject = "quote_of" if collector in QUOTING else "reply_to"
    assert result["posts"][1].get(subject) == (None if collector in ("twint", "flattened v1.1") else A)
    assert result["retweets"] == [{"source": bo, "target": A, "time": T}]
    assert [row.get("handle", row["user"]) for row in result["users"]] == ["ann", "bo", "cy"]
    assert (result.rejects, result.summary.rows["retweets"]) == ([], 1)


def test_a_table_of_tweets_is_the_same_in_every_format(read, monkeypatch):
    monkeypatch.setattr(json_lines, "CHUNK_CHARACTERS", 1)
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 300)
    text = COLLECTED["rtweet"]
    frame, expected = frame_of(text), read({"a.csv": text}).tables
    assert expected["posts"][1]["reply_to"] == A
    assert read({"a.jsonl": frame.to_json(orient="records", lines=True)}).tables == expected
    assert read({"a.parquet": frame.to_parquet()}).tables == expected
    assert read({"a.csv": f"{text}\n{text}"}).tables == expected
    assert read({"a": frame.rename(columns=str.title)}).tables == expected
    for kind in ("posts", "retweets"):
        assert read({"a": frame}, kind=kind).tables == expected


@pytest.mark.parametrize(
    "name", ["rtweet-retweets.csv", "twarc-tweets.csv", "twitwi-tweets.csv", "x-api-posts.jsonl"]
)
def test_samples_of_one_tweet_and_two_retweets(read, shared_data, name):
    result = read([shared_data.parent / "faults" / name])
    (post,) = result["posts"]
    assert (post["author"], post["published"]) == ("11", 1_646_460_000)
    assert result.pairs("retweets") == [("12", post["post"]), ("13", post["post"])]


def test_blueskys_reposts_replies_and_adult_posts(read):
    a, b, c = (f"at://did:plc:ann/app.bsky.feed.post/{key}" for key in "abc")
    minet = f"""uri,did,timestamp_utc,user_did,user_handle,text,to_post_uri,\
repost_by_user_did,repost_timestamp_utc
{a},a,{T},did:plc:ann,ann.example.org,Low tide,,did:plc:bo,{T + 5}
{b},b,{T},did:plc:ann,ann.example.org,So it is,{a},,"""
    atrrr = f"uri,cid,author_handle,text,indexed_at,in_reply_to,labels\n{c},z,cy.example.org,Hi,{ISO},NA,gore"
    result = read({"minet.csv": minet, "atrrr.csv": atrrr})
    assert [(row["author"], row.get("hidden"), row.get("sensitive")) for row in result["posts"]] == [
        ("did:plc:ann", None, None),
        ("did:plc:ann", True, None),
        ("cy.example.org", None, True),
    ]
    assert result["retweets"] == [{"source": "did:plc:bo", "target": a, "time": T + 5}]


def test_a_boost_tells_of_its_originals_warning_and_of_both_accounts(read):
    text = f"""id,created_at,content,sensitive,account.id,account.discoverable,\
reblog.id,reblog.spoiler_text,reblog.account.id,reblog.account.discoverable
{B},{ISO},,False,8,True,{A},Food,7,
{C},{ISO},Hi,1.0,9,False,,,,"""
    result = read({"a.csv": text})
    assert [(row["post"], row["sensitive"]) for row in result["posts"]] == [(A, True), (C, True)]
    assert {row["user"]: row["discoverable"] for row in result["users"]} == {
        "7": False,
        "8": True,
        "9": False,
    }


def test_a_post_may_be_for_followers_but_a_share_may_not(read):
    posts = """post,author,time,visibility,retweet_of
p,a,5, Followers ,
p,a,5,,
q,a,5,followers,
q,a,5,public,
r,b,6,followers,q
s,a,5,folowers,"""
    result = read({"posts.csv": posts, "likes.csv": "user,post,time,visibility\nb,q,7,followers"})
    assert {row["post"]: row["visibility"] for row in result["posts"]} == {"p": "followers", "q": "public"}
    assert result["retweets"] == result["likes"] == []


UNNAMED = {
    "4CAT": (
        f"id,timestamp,unix_timestamp,body,author,author_id,is_retweet\n{B},{ISO},{T},Hi,bo,8,yes",
        "is_retweet 'yes'",
    ),
    "DMI-TCAT": (
        f"id,time,created_at,from_user_name,text,from_user_id\n{B},{T},{ISO},bo,RT @ann: Hi,8",
        "text 'RT @ann: Hi'",
    ),
    "TAGS": (
        f"id_str,from_user,text,created_at,from_user_id_str\n{B},bo,RT @ann: Hi,{V1},8",
        "text 'RT @ann: Hi'",
    ),
    "snscrape": (
        f"id,date,rawContent,username,retweetedTweet\n{B},{ISO},Hi,bo,https://example.org",
        "retweetedTweet 'https",
    ),
    "typed": (f"tweet_id,userid,date,type,tweet_type\n{B},8,{ISO},text,retweet", "tweet_type 'retweet'"),
}


@pytest.mark.parametrize("collector", UNNAMED)
def test_retweets_without_a_column_for_their_originals_are_refused(read, collector):
    text, cell = UNNAMED[collector]
    with pytest.raises(InvalidInputError, match=f"line 2: {cell}.* marks a retweet.*retweet_of=HEADER"):
        read({"a.csv": text})


def test_the_user_can_name_the_originals_or_do_without(read):
    text = "id,user_id,time,text,is_retweet,root\n1,u,5,Hi,no,\n2,v,6,Hi,yes,1\n3,w,7,Hi,yes,"
    named, unnamed = read({"a.csv": text}, columns="retweet_of=root"), read({"a.csv": text}, kind="posts")
    assert (named.pairs("retweets"), list(named.reasons)) == ([("v", "1")], [4])
    assert (len(unnamed["posts"]), list(unnamed.reasons)) == (1, [3, 4])


def test_our_own_header_is_taken_at_its_word(read):
    (_, post) = read({"a.csv": "post,author,time,text,reply_to\nx1,x2,5,RT @ann: Hi,NA"})["posts"]
    assert (post["post"], post["text"], post["reply_to"]) == ("x1", "RT @ann: Hi", "NA")


def test_retweets_may_have_ids_of_their_own(read):
    assert read({"a.csv": f"retweet_id,user_id,tweet_id,time\n{B},8,{A},5"}).pairs("retweets") == [("8", A)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"id,user_id,time,text,retweet_id\n{A},8,5,Hi,{B}", "is newer than id"),
        (f"tweet_id,user_id,time,retweet_id\n{B},8,5,{A}", "is not the id of a retweet of tweet_id"),
        (f"id,user_id,time,text,referenced_tweet_id\n{B},8,5,Hi,{A}", "whether 'referenced_tweet_id' is"),
        (f"id,user_id,time,text,retweeted_id\n{B},8,5,Hi,1.4e+18", "retweeted_id .* has rounded"),
        ("id,user_id,time,text" + "".join(f"\n14000000000000{n}0000,8,5,Hi" for n in "123"), "has rounded"),
        ('id,created_at,content,account\n1,5,Hi,"list(id = 8)"', "account .* is a list or a record"),
        ("id,user_id,time,text,visibility\n1,8,5,Hi,0", "visibility '0' does not say"),
        ("created_at,id,id_str,full_text,source,retweeted_status\n5,1,1,Hi,Web,NA", "cannot tell what"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_table_of_tweets_in_doubt_is_refused(read, text, message):
    with pytest.raises(InvalidInputError, match=message):
        read({"a.csv": text})


@pytest.mark.parametrize(
    ("column", "public", "other"),
    [
        ("author.protected", "False", "True"),
        ("protected", "NA", "TRUE"),
        ("local_only", "", "1"),
        *(("visibility", "Public", other) for other in ("unlisted", "private", "direct", "circle")),
    ],
)
def test_what_is_not_public_is_left_out_with_its_shares(read, column, public, other):
    tweets = f"""id,user_id,screen_name,time,text,retweeted_id,{column}
1,ann,a,5,Open,,{public}
2,bo,b,6,RT @pat: Secret,3,{public}
3,pat,p,5,Secret,,{other}
4,pat,p,6,RT @ann: Open,1,{other}
5,pat,p,soon,Secret,,{other}"""
    likes = f"user,post,time,{column}\nbo,1,7,{public}\nbo,3,7,{public}\npat,1,7,{other}"
    result = read({"tweets.csv": tweets, "likes.csv": likes})
    assert [(row["post"], row["text"]) for row in result["posts"]] == [("1", "Open")]
    assert (result.pairs("retweets"), result.pairs("likes")) == ([], [("bo", "1")])
    assert ([row["user"] for row in result["users"]], result.rejects) == (["ann", "bo"], [])
    assert [file.rows for file in result.summary.files if file.kind == "not_public"] == [1, 3]
