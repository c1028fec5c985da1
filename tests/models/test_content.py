import math
import random
from collections import Counter

import numpy as np
import pytest

from community import MEMBERS, community
from simgraph.engine.engine import FeedOptions
from simgraph.engine.suggesting import suggest
from simgraph.models.accounts.blend import Blend, BlendSettings
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.profiles import Facts
from simgraph.models.content import Content
from simgraph.models.settings import ContentSettings
from simgraph.network import texts
from simgraph.network.events import Event
from simgraph.network.terms import compact_terms, hashtag_term, unpacked
from simgraph.network.texts import TermIndex, Texts
from small_world import HOUR, NOW, apply, engine_of, follow, page, share, write

WORDS = [f"{a}{b}{c}" for a in "bcdfg" for b in "aeiou" for c in "klmnprst"]


def say(user, post, text, ago=HOUR):
    return write(user, post, ago)._replace(text=text)


def talk(subject, count=12):
    """The community, whose posts say random words, and further posts of which each says the subject too."""
    draw = random.Random(0)

    def chatter():
        return " ".join(draw.sample(WORDS, 8))

    events = [event._replace(text=chatter()) if event.type == "post" else event for event in community()]
    return events + [say(MEMBERS[n], f"on{n}", f"{chatter()} {subject}", 20 * HOUR) for n in range(count)]


def on_subject(engine, user):
    return sum(item["post"].startswith("on") for item in page(engine, "feed", user, 10))


@pytest.mark.parametrize("seed", range(4))
def test_the_overlap_equals_the_slow_version(seed):
    draw = random.Random(seed)
    said = {
        f"p{n}": {draw.choice(WORDS[: draw.randrange(1, 200)]) for _ in range(draw.randrange(1, 40))}
        for n in range(150)
    }
    engine = engine_of([say("a", post, " ".join(words)) for post, words in said.items()])
    weights, frequency = (
        {f"p{n}": draw.choice([0.25, 1, 3]) for n in range(6)},
        Counter(w for own in said.values() for w in own),
    )

    def strength(word):
        having = [weight for post, weight in weights.items() if word in said[post]]
        lift = sum(having) / sum(weights.values()) / max(frequency[word] / 250, 0.005)
        learned = sum(having) * (1 - 0.7 / len(having)) * math.log(lift) if lift > 1 else 0
        return learned + 5 * math.log(200) * (word == "bak")

    network, settings = engine.state.network, ContentSettings(terms=999, max_postings=99_999)
    content, posts = (
        Content(network, engine.state.window),
        np.array(list(map(network.find_post, weights)), np.int32),
    )
    profile = content.profile(posts, np.array([*weights.values()], float), ["bak"], settings)
    found, overlaps = content.overlaps(profile, settings)
    assert profile.focus >= 5 / (sum(weights.values()) + 6) - 1e-6
    sharpened = {word: strength(word) ** (1 + profile.focus) for word in frequency}
    norm = math.hypot(*sharpened.values())
    sums = {
        post: sum(map(sharpened.get, words)) / norm * min(5 / len(words) ** 0.5, 1)
        for post, words in said.items()
    }
    expected = {post: total for post, total in sums.items() if total}
    assert dict(zip(network.posts.named(found), overlaps, strict=True)) == pytest.approx(expected, rel=1e-5)


def test_terms_that_meet_in_one_row_are_told_apart(monkeypatch):
    monkeypatch.setattr(texts, "ROW_MASK", 3)
    draw, known = random.Random(0), Texts()
    tags = [draw.sample(WORDS[:12], 4) for _ in range(30)]
    for post, own in enumerate(tags):
        known.read(post, f"#{own[0]} #{own[1]}", own[2:])
    index = TermIndex(known, np.arange(20, dtype=np.int32), 30)
    for post in range(20, 30):
        index.add(post)
    index.remove(0)
    for tag in WORDS[:13]:
        assert index.posts_with(hashtag_term(tag)).tolist() == [
            post for post in range(1, 30) if tag in tags[post]
        ]


def test_a_long_text_keeps_a_bounded_form():
    assert len(unpacked(compact_terms("".join(f"{chr(0x4E00 + n)}#a{n} @b{n} " for n in range(2000))))) <= 600


@pytest.mark.parametrize(
    ("interest", "subject"),
    [
        ("Vaccine", "new vaccines"),
        ("#climate", "#ClimateAction now"),
        ("космос", "полёт в космосе"),
        ("猫", "私の猫が好き"),
        ("ฟุตบอล", "ชอบดูฟุตบอลมาก"),
        ("क्रिकेट", "आज क्रिकेट है"),
        ("الرياضة", "أحب الرياضة"),
    ],
)
def test_one_interest_gives_a_first_feed_and_first_accounts_in_any_script(interest, subject):
    engine = engine_of([*talk(subject), Event("user", NOW, "new", interests=[interest])])
    assert (on_subject(engine, "new") >= 5, on_subject(engine, "stranger")) == (True, 0)
    assert page(engine, "feed", "new")[0]["reason"] == f"It is about {interest}, one of your interests."
    graph = Graph.of(engine.state.network, engine.state.window, Facts(), trust=engine.state.trust)
    suggestions = suggest(graph, "blend", Blend(graph, BlendSettings()), "new", 10)
    assert {one["user"] for one in suggestions} <= set(MEMBERS[:12])
    assert [one["reason"] for one in suggestions] == [f"writes about {interest}"] * 10


def test_every_stated_interest_is_searched_whatever_the_budget():
    events = [
        *talk("tea", 3),
        say("m9", "other", "chess"),
        Event("user", NOW, "new", interests=["tea", "chess"]),
    ]
    found = page(engine_of(events, content={"max_postings": 1}), "feed", "new", 4)
    assert sorted(item["post"] for item in found) == ["on0", "on1", "on2", "other"]


def test_five_likes_choose_a_subject_until_they_are_undone():
    engine = engine_of([*talk("volcano", 17), *(share("new", f"on{n}", 60, "like") for n in range(5))])
    assert on_subject(engine, "new") >= 5
    apply(engine, [share("new", f"on{n}", 0, "unlike") for n in range(5)])
    assert on_subject(engine, "new") == 0


def test_words_and_mentions_give_a_stranger_no_reach():
    spam = [say(f"puppet{n}", f"spam{n}", "volcano @reader", 60) for n in range(300)]
    engine = engine_of(
        [*talk("volcano"), *spam, Event("user", NOW, "reader", interests=["volcano"])], trial_share=0
    )
    assert not any(item["post"].startswith("spam") for item in page(engine, "feed", "reader", 30))
    assert on_subject(engine, "reader") >= 5


def test_a_mention_follows_the_handle_and_the_edit():
    engine = engine_of(
        [
            *talk("tea"),
            Event("user", NOW, "r", handle="@Mill"),
            follow("r", "m9"),
            say("m1", "p", "Hello @mill."),
        ]
    )

    def mentions():
        return [item["post"] for item in page(engine, "feed", "r") if item["source"] == "mention"]

    assert mentions() == ["p"]
    apply(engine, [say("m1", "p", "Hello @miller and @mill@elsewhere.example")])
    assert mentions() == []
    apply(engine, [Event("user", NOW, "r", handle="miller")])
    assert mentions() == ["p"]


def test_a_hashtag_or_a_topic_confines_a_feed():
    engine = engine_of(
        [*talk("#Tea", 3), say("m5", "word", "tea #teapot"), write("m6", "given")._replace(hashtags=["tea"])]
    )

    def found(**options):
        pipeline, request = engine.request("m9", FeedOptions(**options))
        return sorted(item["post"] for item in pipeline.page(request))

    assert found(hashtag="#TEA") == ["given", "on0", "on1", "on2"]
    apply(
        engine,
        [say("m0", "on0", "coffee"), say("m6", "given", "an edit"), Event("delete_post", NOW, post="on1")],
    )
    assert found(hashtag="tea") == ["given", "on2"]
    for post in ("on2", "word"):
        engine.state.label(post, hash(post) or 1, 4)
    assert (found(topic=4), found(topic=4, hashtag="tea"), found(topic=5)) == (["on2", "word"], ["on2"], [])


@pytest.mark.parametrize(("kind", "expected"), [("retweet", ["twin", "with"]), ("like", ["twin"])])
def test_more_like_this_goes_by_words_and_by_public_shares(kind, expected):
    posts = [
        say("m0", "p", "the volcano erupted"),
        say("m1", "twin", "a volcano erupts"),
        write("m2", "with"),
    ]
    fans = [f"fan{n}" for n in range(5)]
    shares = [share(user, post, 60, kind) for user in fans for post in ("p", "with")]
    vouches = [follow(member, fan) for member in MEMBERS[:5] for fan in fans]
    engine = engine_of([*community(), *posts, *shares, *vouches])
    assert sorted(item["post"] for item in engine.related("p", None, 10, FeedOptions())) == expected
