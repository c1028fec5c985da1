"""The order and extent of a snapshot's copying, on files that change while they are read."""

from contextlib import nullcontext
from types import SimpleNamespace

from simgraph import progress
from simgraph.localdb import snapshot
from simgraph.localdb.layout import Layout


def test_a_snapshot_has_the_earlier_checkpoint_and_a_log_with_no_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "_CHUNK_BYTES", 100)
    source, target = Layout(tmp_path / "source"), Layout(tmp_path / "target")
    store, logs = source.database_folders()
    first, second = (logs / f"neostore.transaction.db.{number}" for number in (9, 10))
    for file in (store / "neostore", store / "neostore.id", logs / "checkpoint.0", first):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"old")
    second.write_bytes(bytes(5_000))  # allocated in advance, as the importer's log is

    with second.open("r+b", buffering=0) as log:

        def go_on_serving(_):
            (logs / "checkpoint.0").write_bytes(b"new")
            first.unlink(missing_ok=True)
            log.write(b"x" * 150)

        with progress.reporting_to(SimpleNamespace(task=lambda *_: nullcontext(go_on_serving))):
            snapshot.take_snapshot(source, target)

    copies = {file.name: file.read_bytes() for file in target.data.glob("*/*/*")}
    assert copies.pop(second.name) == b"x" * 300 + bytes(snapshot._CLOSING_ZEROS)
    assert copies == dict.fromkeys(("neostore", "checkpoint.0", first.name), b"old")
