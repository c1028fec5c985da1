"""A user's past is their latest shares, whatever the order in which those are added."""

import numpy as np
import pytest

from simgraph.network.ids import Ids
from simgraph.network.past import LATEST_SHARES, Past


@pytest.mark.parametrize("seed", range(5))
def test_the_latest_shares_are_kept_and_ties_at_the_cut_are_not(seed):
    rng, past = np.random.default_rng(seed), Past(4)
    users = rng.choice(3, 300, p=[0.1, 0.2, 0.7]).astype(np.int32)
    authors, times = rng.integers(-1, 9, 300, np.int32), rng.integers(0, 80, 300).astype(float)
    for some, is_public in (slice(100), True), (slice(100, None), False):
        past.add_shares(users[some], authors[some], times[some], is_public=is_public)

    for user in range(4):
        own = sorted(((times[i], authors[i], i < 100) for i in np.flatnonzero(users == user)), reverse=True)
        kept = [share for share in own if len(own) <= LATEST_SHARES or share[0] > own[LATEST_SHARES][0]]
        found = zip(*past.shares_of(user)[::-1], strict=True)
        assert sorted(found, reverse=True) == [share[:2] for share in kept]
        assert sorted(past.retweeted(np.array([user], np.int32))[1]) == sorted(s[1] for s in kept if s[2])
        assert past.share_counts[user] == len(own)
        assert past.first_act[user] == min((share[0] for share in own), default=np.inf)


def test_a_released_number_is_used_again_only_when_that_is_allowed():
    ids = Ids("abc")
    ids.release(np.array([1], np.int32))
    assert (ids.find("b"), ids.add("d")) == (None, 3)
    ids.reuse()
    assert (ids.add("e"), ids.add("f"), ids[1]) == (1, 4, "e")
