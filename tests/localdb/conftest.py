from contextlib import nullcontext

import pytest

import bare_driver
from simgraph import progress
from simgraph.localdb.options import choose_ports
from simgraph.localdb.server import LocalOptions, LocalServer


@pytest.fixture(scope="session")
def query():
    return bare_driver.query


@pytest.fixture(scope="module")
def make_server():
    """Makes small servers, away from the usual ports, and stops them after the module."""
    servers = []

    def make(home, **options):
        bolt, http = choose_ports()
        defaults = {"heap_mb": 512, "page_cache_mb": 64, "bolt_port": bolt, "http_port": http}
        servers.append(
            LocalServer(home, LocalOptions(is_brief=True, **defaults | options), bare_driver.answers)
        )
        return servers[-1]

    yield make
    for server in servers:
        server.stop()


class Notes(list):
    note = list.append

    def __bool__(self):
        return True

    def task(self, description, total):
        return nullcontext(lambda _: None)


@pytest.fixture
def notes():
    with progress.reporting_to(recorded := Notes()):
        yield recorded
