"""What a site can do with a feed: named feeds, its own signals, audiences, and the rest of a page."""

from collections import Counter

import pytest
from pydantic import ValidationError

from community import MEMBERS, community
from simgraph.engine.engine import FeedOptions
from simgraph.engine.explanation import explain
from simgraph.errors import NotFoundError
from simgraph.models.feed import signals
from simgraph.models.feed.trend import CREDITED, Trend
from simgraph.models.named_feed import NamedFeed, StoredFeed
from simgraph.models.registry import MODELS, TRENDS
from simgraph.network.events import Event
from small_world import HOUR, NOW, apply, engine_of, follow, share, write


def shaped(engine, **settings):
    engine.use_feeds({"default": StoredFeed(1, NamedFeed(**settings))})
    return engine


def items(engine, user, count=10, **options):
    pipeline, request = engine.request(user, FeedOptions(**options))
    return pipeline.page(request._replace(depth=count))


def top(engine, user, count=10, **options):
    return [item["post"] for item in items(engine, user, count, **options)]


def explained(engine, user, post):
    return explain(engine, user, post, FeedOptions())


def hit(post="p", **fields):
    """A post that every model would show, if it might."""
    return [
        write("star", post, 600)._replace(text="#news", **fields),
        *(share(user, post, 60) for user in MEMBERS[10:]),
    ]


RESTRICTED = {
    "hidden": [*hit(), Event("hide", NOW, post="p")],
    "group": hit(group="staff"),
    "followers_only": hit(visibility="followers"),
    "undiscoverable": [*hit(), Event("user", NOW, "star", discoverable=False)],
    "sensitive": hit(sensitive=True),
    "blocked": [*hit(), Event("block", NOW, "star", target="m0")],
    "suspended": [*hit(), Event("suspend", NOW, "star")],
    "seen": [*hit(), Event("click", NOW, "m0", "p")],
}


@pytest.mark.parametrize("rule", [None, *RESTRICTED])
def test_no_setting_and_no_route_gets_past_the_filter(rule):
    twin = write("m1", "twin", 60)._replace(text="#news")
    engine = engine_of([*community(), twin, *RESTRICTED.get(rule, hit())])
    pushing = {
        "boosts": {"authors": {"star": 1000}, "hashtags": {"news": 1000}},
        "pinned": [{"post": "p", "until": NOW + 60}],
    }
    pages = [top(shaped(engine, model=model, followed_share=0, **pushing), "m0", 300) for model in MODELS]
    pages += [
        top(shaped(engine), "m0", 300, **options) for options in ({"hashtag": "news"}, {"model": TRENDS})
    ]
    for found in (
        engine.related("twin", "m0", 100, FeedOptions()),
        engine.order("m0", ["p"], FeedOptions())["items"],
    ):
        pages.append([item["post"] for item in found])
    assert {"p" in page for page in pages} == {rule is None}
    assert explained(engine, "m0", "p")["reason"] == rule


@pytest.mark.parametrize("rule", ["followers_only", "undiscoverable"])
def test_what_is_for_followers_reaches_them_until_they_unfollow(rule):
    engine = engine_of([*community(), *RESTRICTED[rule], follow("m0", "star")])
    assert [user for user in (*MEMBERS[:10], "stranger", None) if "p" in top(engine, user, 300)] == ["m0"]
    assert [one["user"] for one in engine.audience("p", 10)] == ["m0"]
    engine.related("p", "m0", 1, FeedOptions())
    apply(engine, [Event("unfollow", NOW, "m0", target="star")])
    assert "p" not in top(engine, "m0", 300)
    with pytest.raises(NotFoundError):
        engine.related("p", "m0", 1, FeedOptions())


def test_an_edit_widens_an_audience_only_where_it_says_so():
    engine = engine_of([*community(), *hit(group="staff", visibility="followers", sensitive=True)])
    reasons = []
    for edit in ({}, {"ungroup": False}, {"ungroup": True}, {"visibility": "public"}, {"sensitive": False}):
        apply(engine, [write("star", "p")._replace(**edit)])
        reasons.append(explained(engine, "m0", "p")["reason"])
    assert reasons == ["group", "group", "followers_only", "sensitive", None]


@pytest.mark.parametrize("fields", [{"visibility": "followers"}, {"sensitive": True}])
def test_a_share_cannot_overtake_a_restriction(fields):
    early = [share(user, "next", 5)._replace(awaits_post=True) for user in MEMBERS[10:]]
    assert explained(engine_of([*community(), *hit(**fields), *early]), "m0", "next")["reason"] == "awaited"


def test_a_feed_may_allow_sensitive_posts_and_limit_their_age():
    engine = engine_of([*community(), *hit(sensitive=True)])
    assert "p" in top(shaped(engine, sensitive=True), "m0")
    assert "p" in top(engine, "m0", model="trending")
    assert top(shaped(engine, sensitive=True, max_age_hours=0.2), "m0") == ["p"]


def test_a_pin_leads_until_it_ends_or_is_seen():
    pins = [
        {"post": post, "until": NOW + seconds}
        for post, seconds in (("notice", 60), ("unknown", 60), ("p", 0))
    ]
    engine = shaped(engine_of([*community(), *hit(), write("site", "notice", 50 * HOUR)]), pinned=pins)
    assert [(item["post"], item["source"]) for item in items(engine, "m0") if item["source"] == "pinned"] == [
        ("notice", "pinned")
    ]
    assert (top(engine, "m0")[0], top(engine, "m0", 300).count("notice")) == ("notice", 1)
    apply(engine, [Event("seen", NOW, "m0", "notice")])
    engine.state.advance(NOW + 30)
    assert ("notice" in top(engine, "m0"), top(engine, "m1")[0]) == (False, "notice")
    engine.state.advance(NOW + 60)
    assert "notice" not in top(engine, "m1")


@pytest.mark.parametrize("model", ["feed", "trending"])
def test_boosts_multiply_scores(model):
    engine = engine_of([*community(), *hit()])

    def score(**boosts):
        return next(
            one["score"]
            for one in items(shaped(engine, model=model, boosts=boosts), "m0", 999)
            if one["post"] == "p"
        )

    plain = score()
    assert score(authors={"star": 3, "nobody": 9}) == pytest.approx(3 * plain)
    assert score(authors={"star": 3}, hashtags={"#News": 0.1}) == pytest.approx(0.3 * plain)


def test_a_boost_does_not_lift_an_untrusted_post():
    spam = write("unknown", "spam", 60)._replace(text="#news")
    assert "spam" not in top(
        shaped(engine_of([*community(), spam]), boosts={"hashtags": {"news": 1000}}), "m0", 20
    )


def test_a_familys_weight_scales_its_signals():
    engine = engine_of([*community(), *hit(), follow("reader", "m0"), write("m0", "friend", HOUR)])
    assert top(engine, "reader")[0] == "friend"
    assert top(shaped(engine, weights={"followees": 0, "simgraph": 0}), "reader")[0] == "p"


@pytest.mark.parametrize("share_of_places", [0, 0.3, 0.7, 1])
def test_followed_authors_get_their_share(share_of_places):
    followed = MEMBERS[:30]
    engine = engine_of([*community(), *(follow("reader", user) for user in followed)])
    page = top(shaped(engine, followed_share=share_of_places), "reader", 20)
    assert sum(post.split("/")[0] in followed for post in page) == 20 * share_of_places


def test_a_feed_may_cap_the_authors_of_a_published_model():
    events = [
        *community(),
        *(follow("reader", user) for user in MEMBERS[:20]),
        *(write("m0", f"m0/new{n}", n) for n in range(20)),
    ]
    engine = engine_of(events)
    most = [
        Counter(post.split("/")[0] for post in top(shaped(engine, model="following", **cap), "reader"))["m0"]
        for cap in ({}, {"max_per_author": 3})
    ]
    assert most == [10, 3]


def test_a_setting_without_effect_is_refused():
    with pytest.raises(ValidationError, match="no effect on the model following"):
        NamedFeed(model="following", weights={"trend": 2})


def act(kind, user, post):
    return (
        write(user, f"{user} quotes", 30)._replace(quote_of=post)
        if kind == "quote"
        else Event(kind, NOW - 30, user, post)
    )


@pytest.mark.parametrize(
    ("kind", "weight"), [("click", 0.25), ("bookmark", 1), ("show_more", 3), ("quote", 1)]
)
def test_an_engagement_counts_by_its_weight_but_is_no_share(kind, weight):
    base = [*community(), write("m0", "p", HOUR), write("m0", "next", 60)]
    engine = engine_of([*base, *(act(kind, user, "p") for user in (*MEMBERS[1:5], "reader"))])
    post, scores = engine.post_number("p"), engine.state.scores
    assert Trend(engine.state.context, engine.settings).rows[post, CREDITED] == pytest.approx(
        5 * min(weight, 1)
    )
    assert not scores.of_post(post).any()
    assert not scores.graph.influencers.size(engine.user_number("reader"))
    first = items(engine, "reader")[0]
    assert (first["post"], first["source"]) == ("next", "author")
    assert items(shaped(engine, engagement={kind: weight * 2}), "reader")[0]["score"] > first["score"]
    assert items(shaped(engine, engagement={kind: 0}), "reader")[0]["source"] != "author"


@pytest.mark.parametrize("kind", ["click", "bookmark", "show_more"])
def test_a_private_engagement_names_no_one(kind):
    engine = engine_of(
        [
            *community(),
            follow("reader", "m1"),
            write("m0", "p", HOUR),
            act(kind, "m1", "p"),
            act(kind, "m2", "p"),
        ]
    )
    found = [
        item
        for model in (*MODELS, TRENDS)
        for item in items(engine, "reader", 300, model=model)
        if item["post"] == "p"
    ]
    assert {(item["source"], *item["because"]) for item in found} <= {("trending",), ("fresh",)}
    assert found


@pytest.mark.parametrize(("done", "undone"), [("bookmark", "unbookmark"), ("show_less", "undo_show_less")])
def test_an_undoing_restores_the_feed(done, undone):
    engine = engine_of(community())
    before = items(engine, "m0", 50)
    apply(engine, [Event(done, NOW, "m0", before[0]["post"])])
    assert items(engine, "m0", 50) != before
    apply(engine, [Event(undone, NOW, "m0", before[0]["post"])])
    assert items(engine, "m0", 50) == before


def test_the_source_is_the_strongest_signal():
    engine = engine_of([*community(), *hit()], public_likes=True, least_crowd=1)
    sources = {signal.name: signal.source for signal in signals.BLENDED}
    found = [(user, item) for user in MEMBERS[:3] for item in items(engine, user, 20)]
    strongest = [
        sources[explained(engine, user, item["post"])["signals"][0]["signal"]] for user, item in found
    ]
    assert [item["source"] for _, item in found] == strongest
    assert len(set(strongest)) > 2


@pytest.mark.parametrize("model", ["feed", "following"])
def test_a_reason_tells_an_author_from_a_retweeter_and_shows_no_id(model):
    handles = [Event("user", NOW, user, handle=handle) for user, handle in (("a", "{tea}"), ("b", "mill"))]
    posts = [write("a", "written", 60), write("c", "plain", 60), write("m0", "shared", HOUR)]
    shares = [share(user, "shared", 60) for user in "abc"]
    engine = engine_of([*community(), *handles, *posts, *shares, *(follow("reader", user) for user in "abc")])
    reasons = {item["post"]: item["reason"] for item in items(engine, "reader", model=model)}
    assert reasons["written"] == "Posted by {tea}, whom you follow."
    assert reasons["plain"] == "Posted by an account that you follow."
    assert reasons["shared"] in {
        f"Shared by {names}, whom you follow." for names in ("{tea} and mill", "mill and {tea}")
    }


def test_a_reader_is_caught_up_when_only_filler_is_left():
    words = " ".join(f"w{n}" for n in range(30))
    faint = [write("reader", "own")._replace(text=words), write("m0", "faint", 70 * HOUR)._replace(text="w1")]
    engine = engine_of(
        [
            *community(),
            *hit(),
            *faint,
            follow("reader", "friend"),
            write("friend", "a", HOUR),
            write("friend", "b"),
        ]
    )

    def is_caught_up(user, **options):
        pipeline, request = engine.request(user, FeedOptions(**options))
        return pipeline.rank(request).is_all_filler

    assert [is_caught_up("reader", exclude=posts) for posts in ([], ["a"], ["a", "b", "unknown"])] == [
        False,
        False,
        True,
    ]
    assert top(engine, "reader", exclude=["a", "b"])[0] == "p"
    assert not is_caught_up("stranger")


@pytest.mark.parametrize("model", ["feed", "simgraph"])
def test_a_sites_own_candidates_all_come_back_or_are_accounted_for(model):
    more = [write("m1", "answer")._replace(reply_to="p"), write("unknown", "spam"), write("m0", "own")]
    engine = shaped(engine_of([*community(), *hit(), *more]), model=model)
    found = engine.order("m0", ["spam", "answer", "p", "own", "never sent", "m1/old", "p"], FeedOptions())
    posts = [item["post"] for item in found["items"]]
    assert (posts[0], sorted(posts)) == ("p", ["answer", "p", "spam"])
    assert found["left_out"] == {"never sent": "unknown", "own": "own", "m1/old": "expired"}
