import numpy as np
import pytest

from simgraph.models.topics import stories as stories_module
from simgraph.models.topics.labels import Labeller, Text
from simgraph.models.topics.learning import learn_topics
from simgraph.models.topics.model import TopicModel
from simgraph.models.topics.stories import SPAN
from simgraph.network.terms import prose_of, terms_of
from two_camps import STORY, WORDS, text_of


def terms(text):
    return terms_of(prose_of(text))


def learned_from(texts, count=2, authors=None):
    authors = np.arange(len(texts)) if authors is None else np.array(authors)
    return learn_topics(list(map(terms, texts)), authors, count)


def labeller():
    return Labeller(learned_from([]).model, "")


def stories_of(*texts, authors="abcdefgh", apart=60):
    """Numbered in order of appearance."""
    posts = [Text(f"p{n}", n * apart, authors[n], text) for n, text in enumerate(texts)]
    found = [label.story for label in map(labeller().label, posts)]
    return [list(dict.fromkeys(found)).index(story) for story in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask @ann@host.example of #Comets &amp; https://a.example/x", {"ask", "of", "comets"}),
        ("नमस्ते दुनिया", {"नमस्ते", "दुनिया"}),
        ("東京大学 AI", {"東京", "京大", "大学", "ai"}),
        ("\uff21\uff29 cafe\u0301", {"ai", "café"}),
        ("🙂 !", set()),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("space", "first", "second"),
    [
        (" ", "compost tomato seedling mulch orchard", "nebula comet telescope orbit galaxy"),
        (" ", "футбол матч вратарь тренер стадион", "выборы парламент депутат партия бюллетень"),
        (" ", "مباراة ملعب مدرب هدف بطولة", "انتخابات برلمان حزب وزير تصويت"),
        (" ", "क्रिकेट बल्लेबाज गेंदबाज विकेट पारी", "चुनाव संसद मंत्री मतदान सरकार"),
        ("", "足球 比赛 教练 球场 冠军", "选举 议会 投票 政党 总统"),
        ("", "ฟุตบอล นักเตะ สนาม แชมป์ ประตู", "เลือกตั้ง รัฐบาล สภา พรรค นายก"),
    ],
)
def test_planted_topics_are_found_in_any_script(space, first, second):
    rng = np.random.default_rng(0)
    texts = [space.join(rng.choice(words.split(), 3, replace=False)) for words in (first, second) * 30]
    model = TopicModel.from_text(learned_from(texts).model.to_text())
    assert model.topics_of(map(terms, texts)).tolist() in ([0, 1] * 30, [1, 0] * 30)
    assert model.topic_of(terms("unheard words")) == -1


def test_key_terms_are_neither_stop_words_nor_one_author_s():
    rng = np.random.default_rng(0)
    texts = [text_of(camp, rng) + " because of" * (n % 3 == 0) for n, camp in enumerate("ga" * 30)]
    own = [text_of("g", rng) + " catchphrase" for _ in range(20)]
    learned = learned_from(texts + own, authors=[*range(60), *[0] * 20])
    assert sorted(map(sorted, learned.key_terms)) == sorted(map(sorted, WORDS.values()))


@pytest.mark.parametrize("texts", [[], ["alone"], ["🙂", "🙃"], ["the same", "the same"]])
def test_too_little_text_gives_no_topics(texts):
    learned = learned_from(texts)
    assert learned.key_terms == []
    assert TopicModel.from_text(learned.model.to_text()).topic_of({"same"}) == -1


BUNDLE = " #AI #Python #Data #Robots #Cloud #Code #Tech #IoT #Linux #Science #Stats #Web"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (STORY, f"RT @ann: {STORY.upper()} wow", True),
        ("港の古い橋が昨夜の嵐で川に崩れ落ちました", "速報 港の古い橋が昨夜の嵐で川に崩れ落ちました", True),
        ("Read https://www.news.example/a/?utm_source=x", "Awful (http://news.example/a#top).", True),
        (
            "Fire at #NotreDame tonight, says mayor Anne Hidalgo, spire lost",
            "The spire of Notre Dame is lost in the fire, says Anne Hidalgo",
            True,
        ),
        ("Watch https://video.example/w?v=1", "Watch https://video.example/w?v=2", False),
        ("Register at https://vote.example/", "Our shop https://vote.example", False),
        ("Thank you so much", "Thank you so much", False),
        ("Bees get a new shelter" + BUNDLE, "Budget doubles for labs" + BUNDLE, False),
        (
            "Lunch with Anne Hidalgo near Notre Dame was a delight",
            "Why did Anne Hidalgo close every road around Notre Dame to taxis and buses?",
            False,
        ),
    ],
)
def test_what_makes_a_story(first, second, same):
    assert stories_of(first, second) == [0, 0 if same else 1]


def test_a_link_under_all_of_an_author_s_posts_is_no_story():
    texts = [f"{words} https://shop.example/me" for words in ("Fresh bread today", "Closed on Monday")]
    assert stories_of(*texts, authors="aa") == [0, 1]


def test_a_story_ends():
    assert stories_of(STORY, STORY, apart=SPAN + 1) == [0, 1]


def test_nothing_is_kept_of_a_forgotten_post_or_beyond_the_limit(monkeypatch):
    monkeypatch.setattr(stories_module, "MOST_POSTS", 10)
    rng, labels = np.random.default_rng(0), labeller()
    for number in range(50):
        labels.label(Text(f"p{number}", number, "a", STORY if number % 3 else text_of("g", rng)))
    for number in range(40, 50):
        labels.stories.forget(f"p{number}")
    assert not any(vars(labels.stories).values())
