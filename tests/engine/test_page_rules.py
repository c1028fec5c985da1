import numpy as np
import pytest

from simgraph.engine.page_rules import _spread
from simgraph.network.network import NOBODY


def slowly_spread(authors, earned, followed, share):
    page = []
    for waiting in list(range(earned)), list(range(earned, len(authors))):
        while waiting:
            last = [authors[place] for place in page[-9:]]
            fitting = [
                place for place in waiting if authors[place] == NOBODY or last.count(authors[place]) < 2
            ]
            is_due = followed and sum(followed[place] for place in page) + 0.5 <= share * (len(page) + 1)
            wanted = [place for place in fitting if followed and followed[place] == is_due]
            page.append((wanted or fitting or waiting)[0])
            waiting.remove(page[-1])
    return page


@pytest.mark.parametrize("seed", range(30))
def test_spreading_authors_equals_the_slow_version(seed):
    rng = np.random.default_rng(seed)
    authors = (rng.random(60) ** 3 * rng.integers(2, 15)).astype(np.int32) - seed % 2
    earned, depth = int(rng.integers(61)), int(rng.integers(1, 70))
    followed, share = authors % 3 == 1 if seed % 3 else np.zeros(0, bool), rng.choice([0, 0.3, 0.5, 1])
    expected = slowly_spread(authors.tolist(), earned, followed.tolist(), share)[:depth]
    assert _spread(authors, earned, 2, depth, True, followed, share).tolist() == expected
    cut_short = _spread(authors, earned, 2, depth, False, followed, share).tolist()
    assert cut_short == expected[: len(cut_short)]
