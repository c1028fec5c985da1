"""Bluesky's own servers, on loopback. docs/bluesky.md says how to run these tests."""

import json
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def servers():
    if not (HERE / "node_modules").exists():
        pytest.skip(f"run `npm install` in {HERE} first")
    with subprocess.Popen(
        ["node", "network.js"], cwd=HERE, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as node:
        yield json.loads(next(line for line in node.stdout if line.startswith(b'{"plc"')))


@pytest.fixture
def network(servers, environment, monkeypatch):
    """Sets homes and commands to use those servers. Without an AppView, its look-ups fail at the PDS."""
    urls = {"plc_url": "plc", "service_url": "pds", "trusted_server": "pds", "appview_url": "appview"}
    settings = {name: servers.get(server, servers["pds"]) for name, server in urls.items()}
    for name, value in (settings | {"hostname": "feed.test"}).items():
        environment[f"SIMGRAPH_BLUESKY_{name.upper()}"] = value
        monkeypatch.setenv(f"SIMGRAPH_BLUESKY_{name.upper()}", value)
    return servers
