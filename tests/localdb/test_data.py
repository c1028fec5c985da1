"""Import, backup, restore and reset on real servers."""

import csv
import random
import tarfile
from types import SimpleNamespace

import psutil
import pytest

from localdb.dumps import unpacked
from simgraph.config.backups import back_up
from simgraph.errors import InvalidInputError, SimGraphError, UnavailableError
from simgraph.localdb import backups, startup
from simgraph.localdb.layout import Layout

PIECES = ["\n", "\r\n", "\r", '"', '""', ",", "\\", "a", "é😀", " ", "\t", ";", '1,"x"\n', "\0", "NA"]
POSTS = "MATCH (:User {id: '007'})-[:POSTED]->(post:Post) RETURN post.text ORDER BY post.number"


def write_csv(file, rows):
    with file.open("w", newline="", encoding="utf-8") as output:
        csv.writer(output, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return file


def restore(server, file):
    with server.loaded_backup(file) as scratch:
        server.take_over(scratch)


def fingerprint(home):
    return {file: file.stat().st_ino for file in Layout(home / "neo4j").data.glob("*/neo4j")}


@pytest.fixture(scope="module")
def site(tmp_path_factory, make_server):
    """A home whose database came from the offline importer."""
    folder = tmp_path_factory.mktemp("data") / "a, b=[é]"
    folder.mkdir()
    rng = random.Random(1)
    texts = ["".join(rng.choices(PIECES, k=rng.randrange(40))) for _ in range(500)]
    posts = [(number, number, text) for number, text in enumerate(texts)]
    nodes = {
        "User": [write_csv(folder / "users.csv", [(":ID(User)", "id"), (0, "007")])],
        "Post": [
            write_csv(folder / "posts (1).csv", [(":ID(Post)", "number:long", "text"), *posts[:100]]),
            write_csv(folder / "posts (2).csv", posts[100:]),
        ],
    }
    posted = [(":START_ID(User)", ":END_ID(Post)"), *((0, number) for number in range(len(texts)))]
    server = make_server(folder / "home")
    with server.prepare_import(nodes, {"POSTED": [write_csv(folder / "by.csv", posted)], "LIKED": []}) as new:
        assert not server.has_data()
        server.adopt(new)
    return SimpleNamespace(server=server, home=folder / "home", rows=[[text] for text in texts])


@pytest.fixture(scope="module")
def backup(site, query):
    """Taken after a crash, of a write that only the transaction log holds."""
    query(site.server.start(), "CREATE (:Late)")
    process = psutil.Process(site.server.status().pid)
    process.kill()
    process.wait()
    back_up(site.server, file := site.home / "my backup")
    assert not site.server.running()
    return file


def test_imported_texts_are_kept_exactly(site, query):
    assert site.server.has_data()
    assert query(site.server.start(), POSTS) == site.rows


def test_a_failed_import_names_its_cause_and_leaves_nothing(site, tmp_path):
    users = write_csv(tmp_path / "users.csv", [(":ID(User)",), ("seven",)])
    before = fingerprint(site.home)
    with pytest.raises(SimGraphError, match="seven"), site.server.prepare_import({"User": [users]}, {}):
        pass
    assert fingerprint(site.home) == before
    assert not list(Layout(site.home / "neo4j").staging.glob("*/"))


@pytest.mark.parametrize(("name", "message"), [("taken", "already exists"), ("no/where", "does not exist")])
def test_a_bad_backup_name_is_refused(site, tmp_path, name, message):
    (tmp_path / "taken").write_text("precious")
    with pytest.raises(InvalidInputError, match=message):
        back_up(site.server, tmp_path / name)
    assert (tmp_path / "taken").read_text() == "precious"


def test_a_failed_backup_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), backups.writing(tmp_path / "backup"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def with_one_bit_flipped(good):
    """The first from the middle on that changes the content: a packed stream has bits that do not."""
    content, places = unpacked(good), range(len(good) // 2, len(good))
    flipped = (good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :] for place in places)
    return next(each for each in flipped if unpacked(each) != content)


DAMAGE = {
    "one bit": with_one_bit_flipped,
    "cut short": lambda good: good[: len(good) // 2],
    "empty": lambda good: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_backup_replaces_nothing(site, backup, tmp_path, damage):
    (file := tmp_path / "damaged").write_bytes(DAMAGE[damage](backup.read_bytes()))
    before = fingerprint(site.home)
    with pytest.raises(InvalidInputError, match="damaged or is not a backup"):
        restore(site.server, file)
    assert fingerprint(site.home) == before


def test_a_backup_taken_after_a_crash_restores_into_a_fresh_home(site, backup, make_server, query, tmp_path):
    server = make_server(tmp_path / "fresh")
    restore(server, backup)
    assert not server.running()
    assert query(server.start(), POSTS) == site.rows
    assert query(server.start(), "MATCH (n:Late) RETURN count(n)") == [[1]]

    server.reset()
    assert (server.running(), server.has_data(), server.status().disk_bytes) == (False, False, 0)


def test_a_backup_replaces_a_database_that_no_longer_opens(site, backup, monkeypatch):
    monkeypatch.setattr(startup, "ANSWER_SECONDS", 0)
    store = Layout(site.home / "neo4j").database_folders()[0] / "neostore"
    site.server.stop()
    store.write_bytes(b"\xff" * 8192)
    with pytest.raises(UnavailableError, match=r"(?s)cannot open its database.*simadmin db restore"):
        site.server.start()
    assert not site.server.running()

    restore(site.server, backup)
    assert store.read_bytes() != b"\xff" * 8192


def test_an_intact_dump_of_a_store_that_does_not_open_replaces_nothing(site, tmp_path):
    metadata = Layout(site.home / "neo4j").database_folders()[0] / "neostore"
    with (foreign := tmp_path / "foreign.dump").open("wb") as dump:
        dump.write(b"DGV1")  # announces a gzipped tar archive
        with tarfile.open(fileobj=dump, mode="w:gz") as archive:
            archive.add(metadata, metadata.name)
    before = fingerprint(site.home)
    with pytest.raises(InvalidInputError, match="database check failed"):
        restore(site.server, foreign)
    assert fingerprint(site.home) == before
