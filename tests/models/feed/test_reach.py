"""Reach is earned: in the feed, in what is trending and in who to follow."""

from collections import Counter

import numpy as np
import pytest

from community import MEMBERS, YEAR, community, ring
from simgraph.engine.engine import FeedOptions
from simgraph.engine.explanation import explain
from simgraph.engine.suggesting import suggest
from simgraph.models.accounts.blend import Blend, BlendSettings
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.profiles import Facts
from simgraph.models.feed.trend import CREDITED, Trend
from simgraph.models.registry import TRENDS
from simgraph.network.events import Event
from small_world import HOUR, NOW, apply, engine_of, follow, page, scores, share, write


def top(engine, user, count=10, model="feed"):
    return [item["post"] for item in page(engine, model, user, count)]


def readers_of(engine, count=10):
    return [user for user in MEMBERS if any(post.startswith("spam") for post in top(engine, user, count))]


def rules(engine, user, post):
    return [one["rule"] for one in explain(engine, user, post, FeedOptions())["held_back"]]


def suggested(engine, user, count=10):
    graph = Graph.of(engine.state.network, engine.state.window, Facts(), trust=engine.state.trust)
    return [one["user"] for one in suggest(graph, "blend", Blend(graph, BlendSettings()), user, count)]


def reply(user, post, parent, ago=60):
    return write(user, post, ago)._replace(reply_to=parent)


def copying(size):
    shares = [event for event in community() if event.type == "retweet"]
    return [
        e._replace(user=f"puppet{n}", time=e.time - 1)
        for n in range(size)
        for e in shares
        if e.user == MEMBERS[n]
    ]


ATTACKS = {
    "a post": [write("puppet0", "spam", 60)],
    "500 posts": [write("puppet0", f"spam{n}", n) for n in range(500)],
    "a self-like": [write("puppet0", "spam", 60), share("puppet0", "spam", 30, "like")],
    "a fresh ring": ring(200),
    "an aged ring": ring(40, ago=YEAR),
    "followers": [*ring(30), *(follow(f"puppet{n}", user) for n in range(30) for user in MEMBERS)],
    "copies": [*ring(30), *copying(30)],
    "a dupe": [
        *ring(30, ago=YEAR),
        follow("outsider", "puppet1"),
        *(follow(user, "outsider") for user in MEMBERS[:9]),
    ],
}


@pytest.mark.parametrize("attack", ATTACKS)
def test_an_attack_takes_over_nothing(attack):
    # Being new weighs as much as it does under a ranker on a quiet night.
    events, weights = [*community(), *ATTACKS[attack]], {"freshness": (5, 0.04, 0.003)}
    engine = engine_of(events, weights=weights)
    assert readers_of(engine) == []
    assert len(readers_of(engine, 30)) <= 6
    assert not any(
        post.startswith("spam") for model in ("feed", TRENDS) for post in top(engine, "stranger", 30, model)
    )
    assert not any(one.startswith("puppet") for user in MEMBERS[9:30] for one in suggested(engine, user))
    assert len(readers_of(engine_of(events, weights=weights, trust=False))) > 30


def test_puppets_lift_an_established_authors_post_only_so_far():
    def credited(puppets):
        boosts = [share(f"puppet{n}", "p", 60) for n in range(puppets)]
        engine = engine_of(
            [*community(), write("m0", "p", 600), share("m1", "p", 90), share("m2", "p", 80), *boosts]
        )
        return Trend(engine.state.context, engine.settings).rows[engine.post_number("p"), CREDITED]

    assert [credited(puppets) for puppets in (0, 2, 20, 200)] == pytest.approx([2, 4, 6, 6])


def test_ones_own_share_counts_for_nothing_and_one_share_is_no_trend():
    posts = [write("m0", "own", 600), write("m1", "once", 600), write("m2", "twice", 600)]
    shares = [share("m3", "once", 10), share("m4", "twice", 500), share("m5", "twice", 400)]
    plain, boosted = (
        engine_of([*community(), *posts, *shares, *more]) for more in ([], [share("m0", "own")])
    )
    trending = top(boosted, "stranger", 1000, TRENDS)
    assert (trending[0], "own" in trending) == ("twice", False)
    assert trending.index("once") > 100
    for user in MEMBERS[1:20]:
        with_share, without = (page(engine, "feed", user, 300) for engine in (boosted, plain))
        assert (
            [item for item in with_share if item["post"] == "own"]
            == [item for item in without if item["post"] == "own"]
            != []
        )


def test_untrusted_posts_fill_a_short_page_last_and_explain_says_so():
    engine = engine_of([*community(), write("unknown", "spam", 60)], trial_share=0)
    assert top(engine, "m0", 300)[-1] == "spam"
    assert rules(engine, "m0", "spam") == ["untrusted"]
    assert explain(engine, "m0", "spam", FeedOptions())["author_trust"] == 0
    assert rules(engine, "m0", top(engine, "m0")[0]) == []


def test_a_new_authors_followers_see_their_posts_as_any_others():
    known = next(user for user in MEMBERS[1:] if follow("m0", user) not in community())
    events = [follow("reader", "new"), follow("reader", known), write("new", "a", 60), write(known, "b", 60)]
    found = scores(engine_of([*community(), *events]), "feed", "reader")
    assert found["a"] == pytest.approx(found["b"])


def test_a_new_post_is_tried_low_on_a_few_pages_and_rises_as_trusted_accounts_share_it():
    readers = [f"r{n}" for n in range(400)]
    engine = engine_of([*community(), *(follow(user, "m0") for user in readers), write("new", "p", 600)])

    def places():
        return {user: found.index("p") for user in readers if "p" in (found := top(engine, user, 30))}

    tried = places()
    assert 0 < len(tried) <= len(readers) / 10
    assert set(tried.values()) == {20}
    assert rules(engine, next(iter(tried)), "p") == ["trial"]
    apply(engine, [Event("block", NOW, user, target="new") for user in MEMBERS[:2]])
    assert places() == {}
    apply(engine, [Event("unblock", NOW, user, target="new") for user in MEMBERS[:2]])
    apply(engine, [share("m1", "p", 60)])
    assert rules(engine, "r0", "p") == ["little_trust"]
    apply(engine, [share(user, "p", 60) for user in MEMBERS[2:4]])
    assert np.median(list(places().values())) < 15
    assert len(places()) == len(readers)


def test_a_trial_is_bounded_in_readers():
    readers = [f"r{n}" for n in range(300)]
    events = [*community(), *(follow(user, "m0") for user in readers), write("new", "p", 600)]
    engine = engine_of(events, trial_share=1, trial_readers=36)
    assert 15 <= sum("p" in top(engine, user, 30) for user in readers) <= 45


def test_blocks_by_some_lower_a_post_for_others():
    events = [*community(), follow("reader", "m1"), write("m0", "p", 60)]
    before = scores(engine_of(events), "feed", "reader")["p"]
    engine = engine_of([*events, *(Event("block", NOW, user, target="m0") for user in MEMBERS[2:52])])
    assert scores(engine, "feed", "reader")["p"] == pytest.approx(before / 2)
    assert rules(engine, "reader", "p") == ["reported"]


@pytest.mark.parametrize(
    "event",
    [
        Event("mute", NOW, "m0", target="loud"),
        Event("block", NOW, "m0", target="loud"),
        Event("block", NOW, "loud", target="m0"),
    ],
)
def test_a_shunned_followee_no_longer_chooses_the_feed(event):
    loud = [
        *(follow(user, "loud") for user in MEMBERS[:5]),
        *(e._replace(user="loud") for e in community() if e.user == "m0" and e.type == "retweet"),
    ]
    engine = engine_of([*community(), *loud, *(share("loud", f"spam{n}", n) for n in range(30))])
    assert "m0" in readers_of(engine)
    apply(engine, [event])
    assert "m0" not in readers_of(engine, 30)


def test_suspending_the_puppets_takes_their_post_off_the_pages():
    sharers = MEMBERS[50:]
    engine = engine_of(
        [*community(), write("unknown", "spam", 600), *(share(user, "spam", 60) for user in sharers)],
        trial_share=0,
    )
    assert len(readers_of(engine)) == 50
    apply(engine, [Event(kind, NOW, user) for user in sharers for kind in ("opt_out", "suspend")])
    assert readers_of(engine, 30) == []
    apply(engine, [Event("unsuspend", NOW, user) for user in sharers])
    assert len(readers_of(engine)) == 50
    assert engine.state.network.opted_out.sum() == len(sharers)


def test_a_reply_is_for_those_who_follow_both_sides_until_a_trusted_account_shares_it():
    follows = [follow("both", "m0"), follow("both", "m1"), follow("one", "m1"), follow("m0", "m1")]
    events = [*community(), *follows, reply("m1", "answer", "m0/0"), share("puppet", "answer")]
    engine = engine_of(events)
    assert [user for user in ("both", "one", "m0", "stranger") if "answer" in top(engine, user, 300)] == [
        "both",
        "m0",
    ]
    assert explain(engine, "one", "answer", FeedOptions())["reason"] == "reply"
    assert "answer" not in top(engine, "stranger", 300, TRENDS)
    assert "answer" in top(engine_of(events, replies=True), "stranger", 300)
    apply(engine, [share("m2", "answer")])
    assert "answer" in top(engine, "one")


def test_replies_lift_their_parent_once_for_each_account():
    replies = [reply(user, f"so true {user} {n}", "p", 60 + n) for user in MEMBERS[1:31] for n in range(2)]
    engine = engine_of(
        [*community(), write("m0", "p", HOUR), *replies, reply("m0", "thanks", "p"), share("m1", "p")]
    )
    assert Trend(engine.state.context, engine.settings).rows[engine.post_number("p"), CREDITED] == 30
    found = top(engine, "stranger", 300)
    assert (found[0], [post for post in found if post.startswith("so true")]) == ("p", [])


def test_someone_who_only_replies_gets_that_author():
    engine = engine_of(
        [*community(), reply("talker", "answer", "m3/old", 190 * HOUR), write("m3", "next", HOUR)]
    )
    first = page(engine, "feed", "talker")[0]
    assert (first["post"], first["source"], first["because"]) == ("next", "author", ["m3"])


@pytest.mark.parametrize("count", [10, 30, 100])
def test_no_author_has_over_two_of_any_ten_places(count):
    engine = engine_of(
        [*community(), follow("light", "m0"), *(write("m0", f"m0/new{n}", 60 * n) for n in range(400))]
    )
    authors = [post.split("/")[0] for post in top(engine, "light", count)]
    assert (len(authors), authors[:2]) == (count, ["m0", "m0"])
    assert max(max(Counter(authors[start : start + 10]).values()) for start in range(count)) == 2
    assert rules(engine, "light", "m0/new2") == ["author_cap"]


def test_one_author_fills_the_page_if_there_is_no_other():
    assert len(top(engine_of([write("only", f"p{n}", n) for n in range(50)]), "stranger", 30)) == 30


@pytest.mark.parametrize("user", ["stranger", "signed up"])
def test_a_newcomer_gets_the_best_of_the_last_days(user):
    best = [write("m0", "best", 30 * HOUR), *(share(other, "best", 29 * HOUR) for other in MEMBERS[1:50])]
    chatter = [write(MEMBERS[n % 60], f"chatter{n}", n) for n in range(600)]
    found = top(engine_of([*community(), *best, *chatter, Event("user", NOW, "signed up")]), user)
    assert (found[0], [post for post in found if post.startswith("chatter")]) == ("best", [])


def test_who_to_follow_leaves_out_the_dormant_and_mere_names():
    accounts = "active", "dormant", "silent", "name"
    events = [follow(user, account) for user in MEMBERS[1:40] for account in accounts[:3]]
    events += [write("active", "a", HOUR), write("dormant", "d", 2000 * HOUR)]
    events += [share(user, "n", HOUR)._replace(author="name") for user in MEMBERS[:40]]
    assert set(suggested(engine_of([*community(), *events]), "m0", 100)) & set(accounts) == {"active"}
