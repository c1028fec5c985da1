import os
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# No test may reach the user's own database, home or settings. The download cache is shared on purpose.
for name in list(os.environ):
    if name.startswith(("NEO4J_", "SIMGRAPH_")) and name not in ("SIMGRAPH_CACHE_DIR", "SIMGRAPH_MIRROR"):
        del os.environ[name]

pytest_plugins = ["neo4j_fixtures"]


def pytest_xdist_auto_num_workers():
    """Each process empties its Neo4j between tests, so a given server can take only one."""
    return 0 if "TEST_NEO4J_URI" in os.environ else 2


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip(f"the real data sets are not at {SHARED_DATA}")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def _no_default_home(tmp_path_factory):
    os.environ["SIMGRAPH_HOME"] = str(tmp_path_factory.mktemp("default-home"))
