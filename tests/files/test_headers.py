import pytest

from simgraph.errors import InvalidInputError

SNAP = "# Directed graph: a sample, from here to there\n# Nodes: 3 Edges: 2\n1\t2\n2\t3\n"


@pytest.mark.parametrize(
    ("name", "header", "kind", "columns"),
    [
        ("data", "Source,Target,Type", "follows", {"follower": "Source", "followee": "Target"}),
        ("data", "user_id,follower_id", "follows", {"follower": "follower_id", "followee": "user_id"}),
        ("data", "userId,followingId", "follows", {"follower": "userId", "followee": "followingId"}),
        ("data", "User ID,Tweet ID,Created At,source", "retweets", {"user": "User ID", "post": "Tweet ID"}),
        ("data", "tweet_id,user_id,created_at,text", "posts", {"author": "user_id"}),
        ("data", "user,post,time,author", "retweets", {"author": "author"}),
        ("data", "user,retweeted_status_id,time", "retweets", {"post": "retweeted_status_id"}),
        ("data", "user,tweet_id,retweeted_id,time", "posts", {"retweet_of": "retweeted_id"}),
        ("retweets", "user,tweet_id,retweeted_id,time,author", "retweets", {"post": "retweeted_id"}),
        ("data", "user,post,time,author,text", "retweets", {"author": "author"}),
        ("data", "user_id,retweeter_id,tweet_id,time", "retweets", {"user": "retweeter_id"}),
        ("data", "user_id,tweet_id,time,in_reply_to_status_id", "posts", {}),
        ("data", "id,author,author_id,time,text", "posts", {"author": "author_id", "handle": "author"}),
        ("data", "post,author,author_id,time", "posts", {"author": "author"}),
        ("data", "id,id_str,user,time,text,full_text", "posts", {"post": "id_str", "text": "full_text"}),
        ("data", "user_id,tweet_id,time,parent_id", "retweets", {}),
        ("users", "user_id,status_id,created_at,screen_name,text,is_retweet", "users", {}),
        ("ferry [Nodes]", "Id,Label", "users", {"user": "Id"}),
        ("data", "Id,Label,timeset", "users", {"user": "Id"}),
        ("data", "id,screen_name,created_at,lang,following", "users", {"user": "id"}),
        ("data", "user,hashtag", "hashtags", {}),
        ("tweets 2020", "id,user_id,created_at", "posts", {"post": "id"}),
        ("myFavourites-2020", "user,post,time,text", "likes", {}),
        ("userlikes", "user,post,time", "likes", {}),
        ("liked_tweets", "user,post,time", "likes", {}),
        ("blocks", "source,target", "blocks", {"user": "source"}),
        ("show_less", "user,post,time", "show_less", {}),
    ],
)
def test_a_table_is_told_by_its_header_and_name(read, name, header, kind, columns):
    (table,) = read({f"{name}.csv": header}).summary.files
    assert table.kind == kind
    assert columns.items() <= table.columns.items()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("data", "a,b\n1,2", "cannot tell what the columns 'a, b' hold"),
        ("data", "user,target\n1,2", "--kind"),
        ("followers", "account_id,user_id\n1,2", "has no followee"),
        ("likes", "user,post\n1,2", "has no time"),
        ("retweets", "source,target,time\n1,2,3", "has no user"),
        ("likes_and_retweets", "user,post,time\n1,2,3", "speaks of retweets and likes"),
        ("unfollows", "follower,followee\n1,2", "not follows"),
        ("dislikes", "user,post,time\n1,2,3", "not likes"),
        ("data", "user,handle,age,age\n1,2,3,4", "two columns are called 'age'"),
        ("data", "user,post,time,time\n1,2,3,3\n1,2,3,4", "line 3: time '3' and time '4' differ"),
        ("data", "user_id,account_id,post,time\n1,2,3,4", "user_id '1' and account_id '2' differ"),
        ("data", "user,tweet_id,timestamp,created_at\n1,2,3,4", "--columns time=HEADER"),
        ("data", "user_id,following_id,source\n1,2,web", "source 'web' and user_id '1' differ"),
        ("data", "id,author_id,user_id,time,text\n1,2,3,4,Hi", "either could be the author"),
        ("data", "id,username,text\n1,ann,Hi", "'id, username' suggest users, but 'text'"),
        ("data", "user_id,screen_name,follower_id\n1,ann,2", "suggest users, but 'follower_id'"),
        ("data", "source,target,tweet_id\n1,2,3", "suggest follows, but 'tweet_id'"),
        ("data", "Source,Target,Type,Kind\n1,2,Directed,Mention", "Kind 'Mention' does not belong"),
        ("retweets", "tweet_id,user_id,time,text,parent_id\n1,2,3,Hi,", "or --kind retweets"),
        ("data", "tweet_id,user_id,time,like_count\n1,2,3,4", "suggest retweets, but 'like_count'"),
        ("favorites", "status_id,user_id,created_at,is_retweet\n1,2,3,0", "'user_id' is who wrote"),
        ("data", "tweet_id,user_id,time,retweet_id\n1,2,3,", "retweet_id '' is not the id of a retweet"),
        ("following_accounts", "Account address,Show boosts\nann@example.org,true", "has no follower"),
        ("data", "user,post,time,type\n1,2,3,retweet\n1,2,4,Unlike", "line 3: type 'Unlike' does not belong"),
        ("data", "user,handle," + ",".join(f"c{i}" for i in range(2000)), "over 2,000 columns"),
    ],
    ids=lambda value: value[:30],
)
def test_a_table_in_doubt_is_refused(read, name, text, message):
    with pytest.raises(InvalidInputError, match=f"{name}.csv: .*{message}"):
        read({f"{name}.csv": text})


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        (SNAP, {"columns": "follower,followee"}),
        (SNAP, {"kind": "follows"}),
        (SNAP.replace("\t", "  "), {"kind": "follows", "columns": ["follower", "followee"]}),
        ("# FromNodeId\tToNodeId\n1\t2\n2\t3\n", {}),
        ("# FromNodeId ToNodeId\n1 2\n2 3\n", {}),
        ("x,2,1\ny,3,2\n", {"columns": "-,followee,follower"}),
        ("a,b\n1,2\n2,3\n", {"columns": "follower,followee"}),
        ("a,b\n1,2\n2,3\n", {"columns": "follower=a,followee=B"}),
        ("source,target\n2,1\n3,2\n", {"columns": {"follower": "target", "followee": "source"}}),
        ("Follows\nFrom,2023,To,2024\n\nsource,target\n1,2\n2,3\n", {}),
    ],
)
def test_hints_and_titles(read, text, hints):
    result = read({"edges.tsv": text}, **hints)
    assert (result.pairs("follows"), result.rejects) == ([("1", "2"), ("2", "3")], [])


def test_two_columns_for_one_field_may_agree_or_be_chosen_from(read):
    agreeing = "user,tweet_id,timestamp,created_at\nu,p,60,1970-01-01T00:01:00Z\nu,q,,70\n"
    assert [row["time"] for row in read({"a.csv": agreeing})["retweets"]] == [60, 70]
    chosen = read({"a.csv": agreeing + "u,r,80,90"}, columns="time=created_at")
    assert [row["time"] for row in chosen["retweets"]] == [60, 70, 90]


def test_an_undirected_edge_is_a_follow_each_way(read):
    edges = (
        "Source,Target,Type,Id,Label,timeset,Weight\n,x,Directed\na,b,Undirected,0,,,2\nb,c,Directed,1,,,1"
    )
    result = read({"edges.csv": edges, "nodes.csv": "Id,Label\nd,Di"})
    assert result.pairs("follows") == [("a", "b"), ("b", "a"), ("b", "c")]
    assert [row["weight"] for row in result["follows"]] == [2, 2, 1]
    assert result["users"][-1] == {"user": "d", "properties": [("Label", "Di")]}


def test_kind_overrules_the_name(read):
    assert read({"retweets.csv": "user,post,time\nu,p,1"}, kind="likes").pairs("likes") == [("u", "p")]


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"kind": "like"}, "'like' is not a kind"),
        ({"columns": "folower,followee"}, "'folower' is not a field"),
        ({"columns": "follower,followee=b"}, "not both"),
        ({"columns": "time=when"}, "no column is called 'when'"),
    ],
)
def test_wrong_hints_are_refused(read, hints, message):
    with pytest.raises(InvalidInputError, match=message):
        read({"a.csv": "follower,followee\n1,2"}, **hints)


def test_other_columns_are_ignored_or_become_properties(read):
    users = "user,handle,name,profile_name,id,hashtags,Posts (2020),opted_out\nu,h,N,P,7,#a,,yes"
    result = read({"a.csv": ",follower,followee,note\n0,u,v,x", "b.csv": users})
    assert [table.ignored for table in result.summary.files] == [["note"], []]
    assert result.summary.files[1].properties["Posts [2020]"] == "Posts (2020)"
    properties = {
        "profile_hashtags": "#a",
        "profile_id": "7",
        "profile_name": "P",
        "profile_profile_name": "N",
    }
    assert result["users"][0] == {
        "user": "u",
        "handle": "h",
        "opted_out": True,
        "properties": [*properties.items()],
    }


@pytest.mark.parametrize("separator", ",;\t")
def test_data_below_the_header_is_never_taken_for_one(read, separator):
    rows = [["user", "handle", "a", "b"], ["user", "", "x", "x"], ["u", "", "", "|user|handle|opted_out|"]]
    result = read({"users.csv": "\n".join(map(separator.join, rows))})
    assert [row["user"] for row in result["users"]] == ["u", "user"]


@pytest.mark.parametrize("text", ["1\tu\t5\ta,b,c,d\n2\tu\t5\te,f,g,h", "1,u,5,a\tb\tc\td\n2,u,5,e"])
def test_without_a_header_the_separator_is_the_one_that_fits_most_rows(read, text):
    result = read({"a.txt": text}, columns="post,author,time,text")
    assert [row["post"] for row in result["posts"]] == ["1", "2"]
