from contextlib import nullcontext

import neo4j
import pytest

from simgraph import progress
from simgraph.localdb.ports import choose_ports
from simgraph.localdb.server import LocalOptions, LocalServer


def run_query(credentials, text):
    auth = (credentials.username, credentials.password)
    with neo4j.GraphDatabase.driver(credentials.uri, auth=auth) as driver, driver.session() as session:
        return session.run(text).values()


def answers(credentials):
    try:
        return run_query(credentials, "RETURN 1") == [[1]]
    except (neo4j.exceptions.DriverError, neo4j.exceptions.Neo4jError):
        return False


@pytest.fixture(scope="session")
def query():
    return run_query


@pytest.fixture(scope="module")
def make_server():
    """Makes small servers, away from the usual ports, and stops them after the module."""
    servers = []

    def make(home, **options):
        bolt, http = choose_ports()
        defaults = {"heap_mb": 512, "page_cache_mb": 64, "bolt_port": bolt, "http_port": http}
        servers.append(LocalServer(home, LocalOptions(**defaults | options), answers))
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
