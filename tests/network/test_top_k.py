import numpy as np
import pytest

from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, top_k
from small_world import engine_of, page, share


@pytest.mark.parametrize("seed", range(50))
def test_top_k_keeps_each_value_that_fewer_than_k_exceed(seed):
    rng = np.random.default_rng(seed)
    values, count = rng.integers(5, size=rng.integers(12)), int(rng.integers(8))
    kept = [place for place, value in enumerate(values) if (values > value).sum() < count]
    assert top_k(values, count).tolist() == kept
    limited = sorted(sorted(kept, key=lambda place: -values[place])[: count + 1])
    assert top_k(values, count, limit=count + 1).tolist() == limited


@pytest.mark.parametrize("count", [100, 101])
def test_posts_that_tie_at_the_cut_on_propagation_are_all_ranked(count):
    chain = [share(user, post, 80 * 3600) for user, post in ("ax", "bx", "by", "cy")]
    noise = [share(f"fan{n}", f"hot{n}", n) for n in range(400)]
    engine = engine_of(
        [*chain, *noise, *(share("c", f"tied{n}", 70 * 3600) for n in range(count))], trend={"hottest": 64}
    )
    candidates = (
        engine.pipeline("feed")
        .model.shortlist(engine.filter_for(engine.user_number("a")), engine.settings)
        .candidates
    )
    assert sum(post.startswith("tied") for post in engine.state.network.posts.named(candidates)) == count


@pytest.mark.parametrize("count", [100, 101])
def test_accounts_that_tie_at_the_cut_on_companions_all_count(count):
    crowd = [share(f"peer{n}", post) for n in range(count) for post in ("common", f"p{n}")]
    engine = engine_of([share("reader", "common"), *crowd])
    assert all(item["because"] for item in page(engine, "feed", "reader", count))


@pytest.mark.parametrize("count", [100, 101])
def test_shares_of_one_second_all_lead_to_companions(count):
    events = [share("reader", f"own{n}") for n in range(count)] + [share("peer", "own0")]
    engine = engine_of([*events, share("peer", "news")])
    engine.state.set_neighbors(engine.user_number("reader"), NO_NUMBERS, NO_FLOATS)
    assert page(engine, "feed", "reader")[0]["because"] == ["peer"]
