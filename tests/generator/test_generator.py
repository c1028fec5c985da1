import subprocess
import sys
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pydantic import ValidationError
from scipy.sparse import csr_array

from simgraph.errors import InvalidInputError
from simgraph.generator import follows as follows_module
from simgraph.generator import network as network_module
from simgraph.generator import posts as posts_module
from simgraph.generator.draws import Urns, choose_columns, counts_with_total
from simgraph.generator.network import FollowGraph, generate
from simgraph.generator.population import find_communities
from simgraph.generator.settings import PRESETS, GeneratorSettings
from simgraph.generator.vocabulary import TOPICS
from simgraph.network.tables import SCHEMAS
from simgraph.network.text import hashtags_in

END = 1_750_000_000
HOUR = 3600
DEMO = PRESETS["demo"]


class Network:
    def __init__(self, settings, end=END, follows=None):
        self.settings, self.end = settings, end
        self.batches = list(generate(settings, end, follows))
        self.users, self.follows, self.posts, self.retweets = (
            pa.concat_tables(rows for table, rows in self.batches if table == name).to_pandas()
            for name in ("users", "follows", "posts", "retweets")
        )
        self.shares = self.retweets.merge(self.posts, left_on="target", right_on="post")

    def matrix(self, links, columns):
        rows, columns = pd.Index(self.users.user), pd.Index(columns)
        cells = rows.get_indexer(links.source), columns.get_indexer(links.target)
        return csr_array((np.ones(len(links)), cells), shape=(len(rows), len(columns)))


def demo_with(**changes):
    return GeneratorSettings(**DEMO.model_dump() | changes)


def graph_of(ids, pairs):
    source, target = np.array(pairs, np.int32).reshape(-1, 2).T
    return FollowGraph(ids, source, target)


def cliques(count, size):
    """Cliques, joined in a ring by one follow each."""
    users = count * size
    inside = [(u, v) for u in range(users) for v in range(users) if u != v and u // size == v // size]
    ring = [(u, (u + size) % users) for u in range(0, users, size)]
    return graph_of([f"{user:03}" for user in range(users)], inside + ring)


@pytest.fixture(scope="module")
def demo():
    return Network(DEMO)


@pytest.fixture(scope="module")
def town():
    return Network(GeneratorSettings(users=3_000, communities=20, posts=80_000, retweets=50_000, texts=False))


def assert_sound(network):
    settings, follows, posts, shares = network.settings, network.follows, network.posts, network.shares
    assert all(rows.schema == SCHEMAS[table] for table, rows in network.batches)
    assert network.users.user.is_unique
    assert posts.post.is_unique
    assert {*follows.source, *follows.target, *posts.author, *shares.source} <= {*network.users.user}
    assert (len(posts), len(shares)) == (settings.posts, settings.retweets)
    assert shares.post.nunique() == settings.shared_posts
    assert shares.post.value_counts().max() <= settings.most_retweets
    assert len(network.users) - shares.source.nunique() >= int(len(network.users) * settings.lurkers)
    for links in (follows, shares):
        assert not links.duplicated(["source", "target"]).any()
    assert (follows.source != follows.target).all()
    assert (shares.source != shares.author).all()
    assert posts.published.between(network.end - settings.days * 24 * HOUR - 1, network.end).all()
    assert shares.time.between(shares.published + 1, network.end).all()


def assert_sized(network):
    assert (len(network.users), len(network.follows)) == (network.settings.users, network.settings.follows)
    assert network.follows.source.value_counts().max() <= network.settings.most_follows


@pytest.mark.parametrize("seed", range(20))
def test_any_accepted_settings_give_a_sound_network(seed):
    rng = np.random.default_rng(seed)
    users, posts = int(rng.choice([10, 11, 60])), int(rng.choice([1, 7, 150]))
    unshared, lurkers = rng.choice([0, 0.5, 0.999]), rng.choice([0, 0.25, 0.8])
    shared, limit = max(1, round(posts * (1 - unshared))), (users - int(users * lurkers)) // 2
    settings = GeneratorSettings(
        users=users,
        mean_follows=rng.choice([1, 2.5, users // 2]),
        communities=int(rng.choice([1, 3, users])),
        posts=posts,
        unshared=unshared,
        retweets=int(rng.choice([shared, shared * (1 + limit) // 2, shared * limit])),
        lurkers=lurkers,
        days=rng.choice([1, 2.5, 3_650]),
        seed=seed,
    )
    network = Network(settings)
    assert_sound(network)
    assert_sized(network)


@pytest.mark.parametrize("changes", [{}, {"unshared": 0.999, "retweets": 40}])
def test_a_network_made_in_many_pieces_is_sound(monkeypatch, changes):
    monkeypatch.setattr(network_module, "BATCH_ROWS", 300)
    monkeypatch.setattr(follows_module, "_BLOCK_FOLLOWS", 1_000)
    monkeypatch.setattr(posts_module, "_PERIOD_POSTS", 450)
    network = Network(demo_with(**changes))
    assert_sound(network)
    assert_sized(network)
    assert max(len(rows) for _, rows in network.batches) == 300
    assert network.posts.published.is_monotonic_increasing
    known = set()
    for table, rows in network.batches:
        if table in ("users", "posts"):
            known.update(rows[0].to_pylist())
        else:
            assert {*rows["source"].to_pylist(), *rows["target"].to_pylist()} <= known


def test_the_end_only_shifts_the_times(demo):
    later = Network(DEMO, END + 1_234_567)
    assert later.users.equals(demo.users)
    assert later.follows.equals(demo.follows)
    assert later.posts.assign(published=later.posts.published - 1_234_567).equals(demo.posts)
    assert later.retweets.assign(time=later.retweets.time - 1_234_567).equals(demo.retweets)


def test_another_seed_gives_another_network(demo):
    other = Network(demo_with(seed=1))
    assert not other.follows.equals(demo.follows)
    assert not other.retweets.equals(demo.retweets)


def test_texts_change_nothing_else(demo):
    silent = Network(demo_with(texts=False))
    assert silent.posts.text.isna().all()
    assert silent.retweets.equals(demo.retweets)


def test_most_posts_are_never_shared_and_a_few_very_often(town):
    sizes = town.shares.post.value_counts()
    assert len(sizes) == len(town.posts) // 10
    assert sizes.median() == 1
    # A power law: each sevenfold step in size loses about the same fraction of the posts.
    above = [(sizes > size).sum() for size in (1, 7, 49)]
    assert above[1] / above[0] == pytest.approx(above[2] / above[1], rel=0.4)


def test_activity_and_follows_have_heavy_tails(town):
    assert town.shares.source.nunique() <= 0.75 * len(town.users)
    for users in (town.shares.source, town.follows.source, town.follows.target):
        counts = users.value_counts()
        assert counts.max() > 15 * counts.median()


def test_posts_die_as_in_the_paper(town):
    lifetime = (town.shares.time - town.shares.published).groupby(town.shares.post).max()
    assert (lifetime < HOUR).mean() == pytest.approx(0.4, abs=0.03)
    assert (lifetime < 72 * HOUR).mean() == pytest.approx(0.9, abs=0.04)


def test_most_retweets_come_after_a_followee_wrote_or_retweeted_the_post(demo):
    written = demo.posts[["author", "post", "published"]].set_axis(["followee", "post", "sent"], axis=1)
    passed_on = demo.shares[["source", "post", "time"]].set_axis(written.columns, axis=1)
    follows = demo.follows[["source", "target"]].rename(columns={"target": "followee"})
    heard = demo.shares.merge(follows, on="source").merge(pd.concat([written, passed_on]))
    explained = heard[heard.sent <= heard.time].drop_duplicates(["source", "post"])
    assert 0.8 < len(explained) / len(demo.shares) < 0.98


def test_similarity_falls_with_distance_but_reaches_beyond_two_hops(town):
    following = town.matrix(town.follows, town.users.user)
    shared = town.matrix(town.retweets, town.posts.post)
    weighted = shared.multiply(1 / np.log1p(shared.sum(axis=0).clip(1)))
    sizes = shared.sum(axis=1)
    users = np.flatnonzero(sizes)[:400]
    union = sizes[users, None] + sizes - (shared[users] @ shared.T).toarray()
    similarity = (weighted.tocsr()[users] @ shared.T).toarray() / union
    similarity[np.arange(len(users)), users] = 0
    one_hop, two_hops = following[users].toarray() > 0, (following[users] @ following).toarray() > 0
    near, middle, far = (similarity[at].mean() for at in (one_hop, two_hops & ~one_hop, ~two_hops & ~one_hop))
    assert near > 1.5 * middle
    assert middle > 1.1 * far > 0
    best_is_close = (one_hop | two_hops)[np.arange(len(users)), similarity.argmax(axis=1)]
    assert 0.4 < best_is_close.mean() < 0.95


def test_users_keep_to_a_few_topics(demo):
    topic_of = {tag: number for number, topic in enumerate(TOPICS) for tag in topic.tags}
    tagged = demo.shares[demo.shares.hashtags.map(len) > 0]
    topics = tagged.hashtags.map(lambda tags: topic_of[tags[0]]).to_numpy()

    def in_favourite_topic(topics):
        return pd.crosstab(tagged.source.to_numpy(), topics).max(axis=1).sum()

    assert in_favourite_topic(topics) > 1.5 * in_favourite_topic(np.random.default_rng(0).permutation(topics))


def test_texts_are_varied_and_carry_their_hashtags(demo):
    assert demo.posts.text.nunique() > 0.9 * len(demo.posts)
    assert [hashtags_in(text) for text in demo.posts.text] == [list(tags) for tags in demo.posts.hashtags]
    assert len(set(chain.from_iterable(demo.posts.hashtags))) > 50


def test_handles_are_distinct_word_pairs(town):
    assert town.users.handle.is_unique
    assert town.users.handle.str.fullmatch(r"[a-z]+_[a-z]+\d*").all()


def test_the_demo_ends_with_plenty_of_live_posts(demo):
    live = demo.shares[demo.shares.published > END - 72 * HOUR]
    assert live.post.nunique() > 400
    assert live.source.nunique() > 0.9 * demo.shares.source.nunique()


def test_the_demo_compiles_nothing_and_its_settings_load_no_arrays():
    program = """
import sys
from simgraph.generator.settings import PRESETS
assert not {"numpy", "pyarrow"} & set(sys.modules)
from simgraph.generator.network import generate
assert list(generate(PRESETS["demo"], 10**9)) and "numba" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_given_graph_is_kept_without_its_repeats_and_self_follows():
    ids = ["007", "NA", "at://did:plc:x", "alone"]
    graph = graph_of(ids, [(0, 1), (1, 2), (0, 1), (2, 2), (2, 0)])
    network = Network(demo_with(posts=20, retweets=8), follows=graph)
    assert_sound(network)
    assert network.users.user.tolist() == ids
    assert network.users.handle.isna().all()
    pairs = network.follows[["source", "target"]].to_numpy().tolist()
    assert pairs == [["007", "NA"], ["NA", "at://did:plc:x"], ["at://did:plc:x", "007"]]


def test_the_communities_of_a_given_graph_are_found(monkeypatch):
    monkeypatch.setattr(follows_module, "_BLOCK_FOLLOWS", 100)
    found = find_communities(cliques(5, 12).matrix(), np.random.default_rng(0)).reshape(5, 12)
    assert (found == found[:, :1]).all()
    assert sorted(found[:, 0]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (cliques(2, 3), "too small. 7,000 retweets .* among 6 users"),
        (graph_of(["a"], [(0, 0)]), "no follows"),
    ],
)
def test_an_unfit_graph_is_refused_before_the_first_batch(graph, message):
    with pytest.raises(InvalidInputError, match=message):
        generate(DEMO, END, graph)


def test_the_reference_load_over_real_follows(shared_data):
    table = pd.read_csv(shared_data / "ego-twitter" / "follows.csv.gz")
    positions, ids = pd.factorize(table.to_numpy().ravel(), sort=True)
    batches = list(generate(PRESETS["reference"], END, graph_of(ids.astype(str).tolist(), positions)))
    retweets = pa.concat_tables(rows for table, rows in batches if table == "retweets").to_pandas()
    sizes = retweets.target.value_counts()
    assert sum(len(rows) for table, rows in batches if table == "follows") == PRESETS["reference"].follows
    assert (len(retweets), len(sizes), sizes.median(), sizes.max()) == (1_000_000, 120_000, 1, 3_000)
    assert sizes.quantile(0.99) == pytest.approx(97, rel=0.05)
    assert retweets.source.nunique() == pytest.approx(48_000, rel=0.02)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"communities": 401}, "400 users cannot form 401 communities"),
        ({"users": 20}, "above the 10 .* raise users"),
        ({"most_follows": 5}, "above the 5 .* raise most_follows"),
        ({"retweets": 100}, "100 retweets are too few for 1,200 shared posts"),
        ({"most_retweets": 2}, "at most 2. Lower retweets, or raise posts or most_retweets"),
        ({"posts": 10, "most_retweets": 999}, "at most 150. .* the number of users"),
        ({"days": float("nan")}, "finite"),
        ({"seed": -1}, "greater than or equal to 0"),
        ({"user": 5}, "Extra inputs"),
    ],
)
def test_impossible_settings_are_refused(changes, message):
    with pytest.raises(ValidationError, match=message):
        demo_with(**changes)


def test_urns_draw_members_by_weight():
    urns = Urns.of_groups(np.array([1, 0, 1, 0]), np.array([1.0, 2.0, 3.0, 2.0]))
    drawn = urns.draw(np.ones(20_000, int), np.random.default_rng(0))
    assert np.bincount(drawn, minlength=4) / 20_000 == pytest.approx([0.25, 0, 0.75, 0], abs=0.01)


def test_columns_are_chosen_by_weight():
    chosen = choose_columns(np.tile([0.0, 1, 0, 4, 0], (20_000, 1)), np.random.default_rng(0))
    assert np.bincount(chosen, minlength=5) / 20_000 == pytest.approx([0, 0.2, 0, 0.8, 0], abs=0.01)


def test_counts_meet_every_possible_total():
    for total in range(4, 41):
        counts = counts_with_total(lambda scale: scale * np.array([0, 1, 1, 9.0]), 4, total, limit=10)
        assert counts.sum() == total
        assert 1 <= counts.min() <= counts.max() == counts[-1] <= 10
