"""Rebuilds and sweeps on a real scheduler, whose workers get killed."""

import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from distributed import get_task_stream

import slow
from fanout import blocks
from fanout.dask_cluster import DaskCluster
from graphs import frames_of, stored_edges
from replay import histories
from served import eventually
from simgraph import fanout
from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.fanout import cluster
from simgraph.jobs.importing import import_tables


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    running = DaskCluster(tmp_path_factory.mktemp("dask"))
    yield running
    running.stop()


@pytest.fixture
def dask(running):
    running.have_workers(2)
    return running


def mapped_on(address, work, items):
    with fanout.using(address):
        return list(fanout.mapped(work, items, "Testing"))


def test_a_scheduler_without_workers_says_so(running, monkeypatch):
    running.have_workers(0)
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with pytest.raises(SimGraphError, match=f"no workers.*dask worker {running.address}"):
        mapped_on(running.address, abs, [1])


def test_work_outlives_the_only_copy_of_its_data(running, tmp_path):
    running.have_workers(1)
    work = partial(blocks.doubled_but_fatal_once, tmp_path / "died")
    with ThreadPoolExecutor() as pool:
        results = pool.submit(mapped_on, running.address, work, range(20))
        eventually(lambda: (tmp_path / "died").exists() and not running.workers())
        running.have_workers(2)
        assert results.result() == list(range(0, 40, 2))


def test_results_come_in_order_and_the_data_once_to_each_worker(dask, tmp_path):
    squares, workers, arrivals = zip(
        *mapped_on(dask.address, blocks.Squares(tmp_path).look_up, range(60)), strict=True
    )
    assert squares == tuple(number**2 for number in range(60))
    assert (set(workers), set(arrivals)) == (dask.workers(), {1})
    eventually(lambda: not any(dask.client.has_what().values()))


def test_a_blocks_own_failure_is_raised_as_it_is(dask):
    with pytest.raises(FileNotFoundError, match="absent"):
        mapped_on(dask.address, open, ["absent"])


def test_a_rebuild_with_a_worker_killed_half_way_gives_the_same_edges(
    dask, home, simadmin, tmp_path, monkeypatch
):
    shares, follows = slow.random_network(0, users=400, posts=300, shares=2000, follows=2000)
    import_tables(home, frames_of(shares, follows, int(time.time())))
    spread = cluster.Cluster.map

    def spread_fatally(self, work, items):
        assert len(items) > 2
        fatal = partial(blocks.fatal_half_way, tmp_path / "died", work, len(items) // 2)
        return spread(self, fatal, list(enumerate(items)))

    monkeypatch.setattr(cluster.Cluster, "map", spread_fatally)
    result = simadmin("rebuild", "--scheduler", dask.address, "--max-neighbors", 5000, "--json")
    assert (result["engine"], len(dask.workers())) == ("native", 1)
    assert stored_edges(home, "SIMILAR") == slow.similar_edges(shares, follows, {}, max_neighbors=5000)
    local = simadmin("rebuild", "--engine", "native", "--json")
    assert [local[count] for count in ("added", "changed", "removed")] == [0, 0, 0]


def without_times(figures):
    if isinstance(figures, dict):
        return {name: without_times(value) for name, value in figures.items() if "seconds" not in name}
    return [*map(without_times, figures)] if isinstance(figures, list) else figures


def test_a_sweep_gives_the_same_hits(dask, simadmin, tmp_path):
    (data := tmp_path / "data").mkdir()
    for name, frame in histories.frames_of(**histories.random_tables(0)).items():
        frame.to_csv(data / f"{name}.csv", index=False)
    command = "evaluate", "strategies", "--data", data, "--sweep", "max-neighbors=1,5", "--json"
    local = simadmin(*command)
    assert local["strategies"]["scratch"]["hit@10"]
    with get_task_stream(dask.client) as ran:
        assert without_times(simadmin(*command, "--scheduler", dask.address)) == without_times(local)
    assert len(ran.data) > 4 + 2, "the strategies, the sweep and the old graph"


def test_a_worker_with_another_version_is_refused(dask, monkeypatch):
    monkeypatch.setattr(cluster, "_installed", lambda: "99.0")
    with pytest.raises(InvalidInputError, match=r"The worker tcp://127.* has SimGraph .*==99\.0"):
        mapped_on(dask.address, abs, [1])
    monkeypatch.setattr(cluster.Cluster, "_check_workers", lambda _: None)
    with pytest.raises(InvalidInputError, match=r"joined late has SimGraph .*==99\.0"):
        mapped_on(dask.address, abs, [1])


def test_a_worker_without_simgraph_is_refused(dask, monkeypatch):
    monkeypatch.setattr(cluster, "_installed", lambda: "1.0")
    monkeypatch.setattr(cluster, "_PACKAGE", "a-package-that-no-worker-has")
    with pytest.raises(InvalidInputError, match="has no SimGraph"):
        mapped_on(dask.address, abs, [1])


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:port"])
def test_an_address_without_a_scheduler_is_named(address, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = address.format(deaf.getsockname()[1])
        with pytest.raises(SimGraphError, match=f"No Dask scheduler answers at {address}"):
            mapped_on(address, abs, [1])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InvalidInputError, match=r"simgraph\[dask\]"):
        mapped_on("tcp://127.0.0.1:1", abs, [1])


def test_the_cypher_builder_takes_no_scheduler(running, simadmin):
    with pytest.raises(InvalidInputError, match="Leave out --engine cypher"):
        simadmin("rebuild", "--engine", "cypher", "--scheduler", running.address)
