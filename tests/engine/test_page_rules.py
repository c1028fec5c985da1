import numpy as np
import pytest

from simgraph.engine.page_rules import _spread
from simgraph.network.network import NOBODY


def slowly_spread(authors, earned):
    page = []
    for waiting in list(range(earned)), list(range(earned, len(authors))):
        while waiting:
            last = [authors[place] for place in page[-9:]]
            fitting = [
                place for place in waiting if authors[place] == NOBODY or last.count(authors[place]) < 2
            ]
            page.append((fitting or waiting)[0])
            waiting.remove(page[-1])
    return page


@pytest.mark.parametrize("seed", range(20))
def test_spreading_authors_equals_the_slow_version(seed):
    rng = np.random.default_rng(seed)
    authors = (rng.random(60) ** 3 * rng.integers(2, 15)).astype(np.int32) - seed % 2
    earned, depth = int(rng.integers(61)), int(rng.integers(1, 70))
    expected = slowly_spread(authors.tolist(), earned)[:depth]
    assert _spread(authors, earned, 2, depth, True).tolist() == expected
    cut_short = _spread(authors, earned, 2, depth, False).tolist()
    assert cut_short == expected[: len(cut_short)]
