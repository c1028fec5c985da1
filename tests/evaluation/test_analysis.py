import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from replay.histories import HOUR, history_of, random_tables
from simgraph.evaluation.analysis.homophily import UNREACHED, distances
from simgraph.evaluation.analysis.summary import analyze
from simgraph.evaluation.report.analysis import report_on_analysis
from simgraph.evaluation.settings import AnalysisSettings
from simgraph.network.rows import Rows

FOLLOWS = [("a", "b"), ("b", "c"), ("c", "d")]
POSTS = [("p", "d", 0), ("q", "d", 0), ("unshared", "d", 0)]
RETWEETS = [("a", "p", 10), ("b", "p", HOUR // 2), ("a", "q", 10), ("c", "q", 100 * HOUR)]


@pytest.fixture(scope="module")
def found():
    return analyze(history_of(follows=FOLLOWS, posts=POSTS, retweets=RETWEETS), AnalysisSettings())


@pytest.mark.parametrize("seed", range(3))
def test_distances_equal_scipys(seed):
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(150, size=(2, 250))
    expected = shortest_path(csr_array((np.ones(250), (sources, targets)), (150, 150)), unweighted=True)
    rows = distances(Rows.of(150, sources, targets, np.zeros(250)), np.arange(150, dtype=np.int32), "")
    np.testing.assert_array_equal(list(rows), np.where(np.isinf(expected), UNREACHED, expected))


def test_the_follow_graph(found):
    graph = found["follow_graph"]
    assert [graph[key] for key in ("nodes", "edges", "mean_degree", "most_out", "most_in")] == [
        4,
        3,
        0.75,
        1,
        1,
    ]
    paths = [graph["paths"][key] for key in ("sampled", "lengths", "pairs", "mean", "diameter")]
    assert paths == [False, [1, 2, 3], [3, 2, 1], 10 / 6, 3]


def test_activity(found):
    assert (found["shares_per_post"]["classes"], found["shares_per_post"]["counts"]) == (
        ["0", "1", "2–3"],
        [1, 0, 2],
    )
    assert [found["shares_per_user"][key] for key in ("mean", "median", "most", "none")] == [1, 1, 2, 0.25]
    assert found["posts_per_user"]["most"] == 3


def test_lifetimes_and_suggestions(found):
    lives = found["lifetimes"]
    assert (lives["posts"], lives["dead_within_an_hour"], lives["p90_hours"]) == (2, 0.5, 100)
    assert lives["dead"][-2:] == [0.5, 1]
    assert {name: s["value"] for name, s in found["suggested"].items()} == {
        "lifetime_hours": 101,
        "candidates": "follows",
    }


def test_homophily_and_the_similarity_graph(found):
    similarity = pytest.approx(1 / math.log(3) / 2)
    rows = [tuple(row.values()) for row in found["homophily"]["by_distance"]]
    assert rows == [(1, 1, 0.25, similarity), (2, 1, 0.25, similarity), (None, 2, 0.5, similarity)]
    assert found["homophily"]["by_rank"] == [
        {"rank": 1, "mean_distance": 1, "parts": [1 / 3, 0, 0, 0]},
        {"rank": 2, "mean_distance": 2, "parts": [0, 1, 0, 0]},
    ]
    assert [found["simgraph"][key] for key in ("nodes", "edges", "mean_similarity")] == [3, 2, similarity]


def test_a_sample_is_marked():
    found = analyze(history_of(**random_tables(0)), AnalysisSettings(sample=5))
    assert found["follow_graph"]["paths"]["sampled"]
    assert found["homophily"]["sampled"]
    assert "diameter (sampled)" in str(report_on_analysis(found))


@pytest.mark.parametrize(
    ("tables", "parts"),
    [
        ({"follows": FOLLOWS}, {"follow_graph"}),
        ({"posts": POSTS}, {"posts_per_user"}),
        ({"retweets": RETWEETS[:1]}, {"shares_per_post", "shares_per_user", "suggested"}),
        (
            {"retweets": RETWEETS},
            {"shares_per_post", "shares_per_user", "lifetimes", "simgraph", "suggested"},
        ),
    ],
)
def test_a_set_gets_the_parts_that_apply(tables, parts):
    found = analyze(history_of(**tables), AnalysisSettings())
    assert {part for part, value in found.items() if value} == {"settings", "data", *parts}
    assert report_on_analysis(found).parts
