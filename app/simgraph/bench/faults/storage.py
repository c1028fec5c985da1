"""Scenarios of backups and full disks."""

import uuid
from pathlib import Path

import psutil

from simgraph.bench.faults.commands import new_retweets
from simgraph.bench.faults.crowd import Crowd
from simgraph.bench.faults.disk import small_disk
from simgraph.bench.faults.ledger import facts_of, signature
from simgraph.bench.faults.site import Site, wait_until
from simgraph.bench.faults.trial import FaultRun
from simgraph.bench.load import simadmin
from simgraph.jobs.loading import load_network

_NO_ROOM = "is full|No space left"
_DAMAGED_BYTES = 64  # a packed stream has single bytes on which its content does not depend


def restore_backup(trial: FaultRun) -> None:
    """Offer a damaged backup, then restore the whole one, which must undo all later events but erasures."""
    site, batches = trial.site, trial.site.ledger.batches
    with trial.under_load() as crowd:
        before = set(batches)
        simadmin(site.home, "db", "backup", file := _new_file(site))
        _let_writes_through(crowd)
        perhaps = set(batches)
        _offer_damaged(trial, file)
        _let_writes_through(crowd)
        undone = set(batches) - perhaps
        simadmin(site.home, "db", "restore", file, "--yes")
        since = set(batches) - before
        _let_writes_through(crowd)
    stored = facts_of(load_network(site.home))
    # A batch that was acknowledged during the backup or the restore may be on either side of it.
    site.ledger.undo({name for name in since if signature(name) not in stored} | undone)


def kill_backup(trial: FaultRun) -> None:
    site, file = trial.site, _new_file(trial.site)
    with trial.under_load():
        command = site.launch("db", "backup", file)
        site.kill(command, once=psutil.Process(command.pid).children, within=5)
    trial.expect(not file.exists(), "an unfinished backup has the name of a whole one")


def fill_disk(trial: FaultRun) -> None:
    site, table = trial.site, new_retweets(trial.site)[0]
    backup, export = site.disk.folder / "backup", site.disk.folder / "export"
    with trial.under_load() as crowd, site.disk.full(site.draw.randrange(200_000)):
        wait_until(crowd.all_get(503, times=2), "writes are refused and reads go on")
        commands = ("import", table), ("db", "backup", backup), ("export", export)
        for child in [site.launch(*arguments) for arguments in commands]:
            trial.expect_refusal(child, saying=_NO_ROOM)
    left = [*site.disk.folder.glob("backup*"), *export.glob("*")]
    trial.expect(not left, f"{left} were left behind")


def write_to_a_full_disk(trial: FaultRun) -> None:
    """Export and back up to another disk that is full.

    The home's own disk has room, so the service must go on.
    """
    site = trial.site
    with small_disk(1) as other, other.full(site.draw.randrange(100_000)), trial.under_load():
        trial.expect_refusal(site.launch("export", other.folder), saying=_NO_ROOM)
        trial.expect_refusal(site.launch("db", "backup", other.folder / "backup"), saying=_NO_ROOM)
        trial.expect(not (left := [*other.folder.iterdir()]), f"{left} were left behind")


def _offer_damaged(trial: FaultRun, backup: Path) -> None:
    site, content = trial.site, bytearray(backup.read_bytes())
    place, neo4j = site.draw.randrange(len(content) - _DAMAGED_BYTES), site.neo4j
    if site.draw.random() < 0.5:
        del content[place:]
    else:
        content[place : place + _DAMAGED_BYTES] = site.draw.randbytes(_DAMAGED_BYTES)
    (damaged := _new_file(site)).write_bytes(content)
    trial.expect_refusal(site.launch("db", "restore", damaged, "--yes"), saying="database was not changed")
    trial.expect(site.neo4j == neo4j, "a damaged backup has stopped Neo4j")


def _let_writes_through(crowd: Crowd) -> None:
    wait_until(crowd.all_get(200, times=2), "writes are acknowledged")


def _new_file(site: Site) -> Path:
    return site.scratch / uuid.uuid4().hex
