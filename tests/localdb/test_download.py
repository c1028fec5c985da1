import hashlib
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.localdb import download
from simgraph.localdb.jars import Distribution, Jar, pinned_jars
from simgraph.localdb.options import LocalOptions

FILES = {"org/one/core/1/core-1.jar": b"one" * 50_000, "org/two/core/1/core-1.jar": b"two" * 9}
JARS = [Jar(source, len(content), hashlib.sha256(content).hexdigest()) for source, content in FILES.items()]
FLAKY = JARS[0]


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        source = self.path.removeprefix("/maven/")
        self.server.requests.append(source)
        fault = self.server.faults.pop() if source == FLAKY.source and self.server.faults else None
        content = {"altered": b"x" * FLAKY.size, "oversized": b"x" * 10**6}.get(fault, FILES[source])
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:1000] if fault == "cut" else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(download, "RETRY_PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.faults = [], []
        server.url = f"http://me:secret@127.0.0.1:{server.server_port}/maven/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def distribution(tmp_path):
    return Distribution(tmp_path / "my cache", JARS)


def cached(distribution):
    return sorted(file.read_bytes() for file in distribution.folder.glob("lib/*"))


def test_commands_at_once_download_each_jar_once(mirror, distribution):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(distribution.install, [mirror.url] * 4))
    assert sorted(mirror.requests) == sorted(FILES)
    assert cached(distribution) == sorted(FILES.values())


@pytest.mark.parametrize("fault", ["cut", "altered", 429, 503])
def test_a_passing_fault_is_retried(mirror, distribution, fault):
    mirror.faults = [fault] * 2
    distribution.install(mirror.url)
    assert cached(distribution) == sorted(FILES.values())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "connection failed"), ("altered", "checksum"), ("oversized", "checksum"), (404, "answered 404")],
)
def test_a_lasting_fault_is_named_and_the_next_run_finishes(mirror, distribution, fault, cause):
    mirror.faults = [fault] * 3
    with pytest.raises(SimGraphError, match=f"{FLAKY.source}.*{cause}.*SIMGRAPH_MIRROR") as failure:
        distribution.install(mirror.url)
    assert "secret" not in str(failure.value)
    assert set(cached(distribution)) <= {FILES[JARS[1].source]}

    mirror.faults = []
    distribution.install(mirror.url)
    assert cached(distribution) == sorted(FILES.values())


def test_only_what_a_kill_or_a_disk_damaged_is_fetched_again(mirror, distribution):
    distribution.install(mirror.url)
    file = distribution.folder / FLAKY.place
    file.write_bytes(b"x" * FLAKY.size)
    file.with_suffix(".part").write_bytes(b"on")
    mirror.requests.clear()
    distribution.install(mirror.url)
    assert mirror.requests == [FLAKY.source]
    assert cached(distribution) == sorted(FILES.values())


@pytest.mark.parametrize("url", ["mirror.invalid/maven", "ftp://me:secret@mirror.invalid", "http://"])
def test_a_mirror_must_be_a_web_address(distribution, url):
    with pytest.raises(InvalidInputError, match="SIMGRAPH_MIRROR") as failure:
        distribution.install(url)
    assert "secret" not in str(failure.value)


def test_an_unusable_cache_names_the_setting(mirror, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SimGraphError, match="SIMGRAPH_CACHE_DIR"):
        Distribution(tmp_path / "file", JARS).install(mirror.url)


def test_every_pinned_jar_with_a_gds_procedure_is_offered_to_neo4j():
    real = Distribution(LocalOptions().cache_dir, pinned_jars())
    real.install(None)
    assert len({jar.place for jar in real.jars}) == len(real.jars)
    others = [jar for jar in real.jars if jar.place.parent.name == "plugins" and not jar.has_procedures]
    assert others
    for jar in others:
        with zipfile.ZipFile(real.folder / jar.place) as archive:
            classes = b"".join(map(archive.read, archive.namelist()))
        for annotation in (b"Procedure;", b"UserFunction;", b"UserAggregationFunction;"):
            assert b"Lorg/neo4j/procedure/" + annotation not in classes, jar.source
