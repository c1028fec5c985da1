import json
from collections import Counter

import numpy as np
import pytest

import simgraph
from simgraph.engine.engine import FeedOptions
from simgraph.engine.explanation import explain
from simgraph.engine.page_rules import bubbles_of
from simgraph.evaluation.exploring import ExploreSettings
from simgraph.evaluation.settings import SplitSettings
from simgraph.jobs.offline import history_of, staged_offline
from simgraph.jobs.topics import evaluation
from simgraph.jobs.topics.evaluation import evaluate_exploring, evaluate_stories
from simgraph.jobs.topics.interests import corpus_of
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.models.topics import ties
from simgraph.models.topics.bubbles import IN_MEMORY, Bubbles, BubbleSettings
from simgraph.models.topics.corpus import Corpus
from simgraph.models.topics.matching import lasting_ids
from simgraph.models.topics.ties import Ties
from simgraph.network.rows import Rows
from simgraph.replay.replay import similar_users
from small_world import engine_of, follow, page, random_events, share, write
from two_camps import MEMBERS, frames


def corpus_from(tables):
    with staged_offline(tables) as staged:
        return corpus_of(staged, history_of(staged))


@pytest.fixture(scope="module")
def corpus():
    return corpus_from(frames())


def set_stories(engine, **stories):
    for post, story in stories.items():
        engine.state.network.story[engine.post_number(post)] = story


def test_a_story_is_one_item_in_the_similarity():
    engine = engine_of([share("u", "a"), share("u", "b"), share("u", "x"), share("v", "c")])
    set_stories(engine, a=7, b=7, c=7)
    settings = SimilaritySettings(candidates="cosharers", stories=True)
    assert similar_users(engine.state.network, settings).get(0, 1) == pytest.approx(1 / np.log(3) / 2)
    assert engine.similar("u", 5) == []


def test_a_feed_has_one_post_of_a_story_and_is_still_full():
    copies = {f"s{number}": 7 for number in range(150)}
    events = [write(f"w{post}", post, 60) for post in copies] + [share("v", post) for post in copies]
    events += [write(f"o{number}", f"p{number}", 50_000) for number in range(5)]
    engine = engine_of([*events, share("u", "old"), share("v", "old")])
    set_stories(engine, **copies)
    shown = [item["post"] for item in page(engine, "feed", "u", 4)]
    assert [post[0] for post in shown] == list("sppp")
    assert len(page(engine, "simgraph", "u", 200)) == 150
    assert explain(engine, "u", min(copies.keys() - shown), FeedOptions())["reason"] == "same_story"


def test_exploring_lifts_other_bubbles_in_their_own_order():
    events = [follow("u", "friend"), follow("u", "near"), write("friend", "inside", 60)]
    engine = engine_of([*events, write("near", "suits", 40_000), write("far", "does not", 40_000)])
    engine.state.network.bubble[:4] = [0, 0, 1, 1]

    def feed(explore, user=0):
        return engine.state.network.posts.named(
            engine.rank(engine.filter_for(user), "feed", 3, explore).posts
        )

    assert feed(0) == ["inside", "suits", "does not"]
    assert feed(1)[0] == "suits"
    assert feed(1, user=-1) == feed(0, user=-1)


@pytest.mark.parametrize("seed", range(3))
def test_a_post_s_bubble_is_its_author_s_or_its_sharers(seed):
    state = engine_of(random_events(seed)).state
    network, posts = state.network, state.window.live_posts()
    network.bubble[:20] = np.random.default_rng(seed).integers(-1, 3, 20)
    network.author[posts[::3]] = -1

    def slowly(post):
        if network.bubble[network.author[post]] >= 0:
            return network.bubble[network.author[post]]
        votes = Counter(bubble for bubble in network.bubble[state.window.sharers.keys(post)] if bubble >= 0)
        return max(sorted(votes), key=votes.get, default=-1)

    assert bubbles_of(state.context, posts).tolist() == list(map(slowly, posts))


def test_topics_alone_make_bubbles():
    corpus = corpus_from({"posts": frames()["posts"][:80]})
    network = corpus.network
    profiles = corpus.topics(corpus.learn(2)).profiles(network)

    def found(**settings):
        return Bubbles(network, Rows(network.capacity[0]), profiles, BubbleSettings(**settings), IN_MEMORY)

    camps = [{user[0] for user in network.users.named(found().members(bubble))} for bubble in (0, 1)]
    assert found().sizes.tolist() == [MEMBERS, MEMBERS]
    assert camps in ([{"a"}, {"g"}], [{"g"}, {"a"}])
    assert found(topic_weight=0).sizes.tolist() == []


@pytest.mark.parametrize("flag", ["group", "hidden", "for_followers", "sensitive", "deleted"])
def test_closed_and_sensitive_posts_name_no_topic(flag):
    texts = frames()["posts"]
    network = engine_of([write(author, post, 60) for post, author, _, _ in texts.values]).state.network
    getattr(network, flag)[40:80] = True  # the astronomers'
    corpus = Corpus(network, texts["text"].tolist())
    key_terms = {term for terms in corpus.learn().key_terms for term in terms}
    assert "compost" in key_terms
    assert "nebula" not in key_terms


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        pytest.param([7, 7, 3, 3], [1, 1, 0, 0], [3, 7], id="renumbered"),
        pytest.param([7, 7, 7, 7, 7], [0, 0, 1, 1, 1], [10, 7], id="split"),
        pytest.param([7, 7, 3, 3, 3], [0, 0, 0, 0, 0], [3], id="merged"),
        pytest.param([7, -1, -1, -1, -1, -1], [0, 0, 0, 0, 0, 1], [7, 10], id="grown"),
        pytest.param([7, 7, 7, 7], [0, -1, -1, -1], [10], id="dissolved"),
        pytest.param([-1, -1], [0, 1], [10, 11], id="first"),
    ],
)
def test_a_group_keeps_the_id_of_the_one_that_it_continues(old, new, ids):
    assert lasting_ids(np.array(old), np.array(new), len(ids), 10).tolist() == ids


def test_thinning_takes_ties_from_those_with_the_most():
    sources = np.repeat(np.arange(4, dtype=np.int32), [2, 10, 10, 100])
    thinned = Ties(sources, np.arange(122, dtype=np.int32), np.arange(122.0)).thinned(40, 0)
    assert np.bincount(thinned.sources).tolist() == [2, 10, 10, 10]
    assert thinned.weights[thinned.sources == 3].min() == 112


def test_the_report_plots_hits_against_diversity(corpus):
    outcome = evaluate_exploring(corpus, ExploreSettings(split=0.7))
    levels = json.loads(json.dumps(outcome.summary, allow_nan=False))["levels"]
    outside = [level["outside"] for level in levels]
    assert outside == sorted(outside)
    assert outside[-1] > outside[0]
    assert levels[-1]["mrr"] < levels[0]["mrr"]
    assert any(part.title == "Hits against diversity" and part.x == outside for part in outcome.report.parts)


def test_the_feed_without_exploring_scores_as_in_the_main_evaluation(shared_data):
    data = [shared_data / "twitter-nlp-2021"]
    explored = evaluate_exploring(evaluation.corpus_from(None, data), ExploreSettings(queries=100)).summary
    plain = simgraph.evaluate(data, models=["feed-blend"], queries=100, windows=1, other_leads=False).summary
    assert explored["levels"][0]["mrr"] == pytest.approx(plain["models"]["feed-blend"]["mrr"], abs=0.002)


def test_stories_are_measured_by_band(corpus):
    similarity = SimilaritySettings(candidates="cosharers")
    summary = evaluate_stories(corpus, SplitSettings(split=0.7, similarity=similarity)).summary
    edges = {
        item: sum(band["users"] * (band["mean_neighbors"] or 0) for band in bands.values())
        for item, bands in summary["graphs"].items()
    }
    assert edges["stories"] - edges["posts"] == pytest.approx(2)  # a1 and g7, each way
    assert (summary["stories"], summary["in_stories"]) == (1, 5)
    assert summary["models"]["simgraph"]["stories"]["bands"]


def test_the_strongest_ties_do_not_depend_on_how_many_are_sorted_at_once(monkeypatch):
    rng = np.random.default_rng(0)
    every = ties.Ties(*rng.integers(30, size=(2, 500), dtype=np.int32), rng.integers(1, 4, 500).astype(float))
    whole = every.strongest(4)
    monkeypatch.setattr(ties, "_SOURCES_A_SORT", 7)
    assert np.array_equal(every.strongest(4), whole)
    for source in range(30):
        assert (
            whole.weights[whole.sources == source].tolist()
            == sorted(every.weights[every.sources == source])[:-5:-1]
        )
