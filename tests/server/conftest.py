import pytest

from served import Server


@pytest.fixture
def start_server(environment, tmp_path):
    """Starts `simadmin serve` on the run's Neo4j, with the settings given."""
    servers = []

    def start_server(*arguments, **settings):
        servers.append(Server(environment, tmp_path / f"server{len(servers)}.log", *arguments, **settings))
        return servers[-1]

    yield start_server
    for server in servers:
        server.stop()
