import pytest

from simgraph.bench.faults.checks import are_alike
from simgraph.bench.faults.disk import Disk, SkippedError
from simgraph.bench.soaking import verdicts


def test_a_soak_is_flat_despite_a_slow_start_and_one_stall_but_not_with_a_leak():
    windows = [[9 if place in (0, 8) else 2] * 5 + [500 + 40 * place] for place in range(10)]
    assert [figure.met for figure in verdicts(windows)] == [True] * 5 + [False]


@pytest.mark.parametrize(
    ("other", "expected"),
    [({"p": 0.505, "faint": 0.005}, True), ({"p": 0.52}, False), ({}, False), (None, False)],
)
def test_feeds_are_alike_within_the_bound(other, expected):
    assert are_alike({"p": 0.5}, other, 0.01) is are_alike(other, {"p": 0.5}, 0.01) is expected


def test_a_disk_that_the_suite_did_not_make_is_never_filled(tmp_path):
    with pytest.raises(SkippedError, match="unshare"), Disk(tmp_path, is_own=False).full(spare_bytes=1 << 60):
        pass
