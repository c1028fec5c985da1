import shutil

import pytest

from simgraph.jobs.generating import generate_tables
from simgraph.jobs.importing import import_tables
from simgraph.jobs.propagating import propagate
from simgraph.jobs.rebuilding import rebuild
from simgraph.jobs.topics.bubbles import find_bubbles
from simgraph.jobs.topics.learning import learn


@pytest.fixture(scope="module")  # Playwright occupies the thread's event loop, which later tests need
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # the limit only ends a test that has failed
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="session")
def invent(tmp_path_factory):
    """Fills a home with a small invented network that has everything which can be shown."""
    folder = tmp_path_factory.mktemp("invented") / "tables"
    generate_tables(folder, "demo", users=150, posts=600, retweets=1500, communities=4)

    def invent(home):
        import_tables(home, [folder])
        rebuild(home, "scratch", "native")
        propagate(home)
        learn(home)
        find_bubbles(home)

    return invent
