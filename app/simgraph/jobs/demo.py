"""A small invented network in a home of its own."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from simgraph.config.home import Home
from simgraph.config.settings import Settings

# What belongs to the machine. The rest would be another network's, or would point the demo at its database.
_INHERITED = {"cache_dir", "mirror", "bolt_port", "http_port"}


@contextmanager
def scratch_home(settings: Settings, *, is_brief: bool = False, **changes: object) -> Iterator[Home]:
    """Yield a temporary home, which is stopped and deleted on leaving."""
    with (
        tempfile.TemporaryDirectory(prefix="simgraph-") as folder,
        home_in(Path(folder), settings, is_brief=is_brief, **changes) as home,
    ):
        yield home


@contextmanager
def home_in(folder: Path, settings: Settings, *, is_brief: bool = False, **changes: object) -> Iterator[Home]:
    """Yield a home with default settings, apart from the user's own, and stop it on leaving."""
    inherited = {name: getattr(settings, name) for name in _INHERITED}
    chosen = Settings.model_validate({"home": folder.resolve(), **inherited, **changes})
    with Home(chosen, is_temporary=True, is_brief=is_brief) as home:
        try:
            yield home
        finally:
            home.disconnect()
            home.server.stop()


@contextmanager
def demo_home(settings: Settings) -> Iterator[tuple[Home, str]]:
    """Yield a home whose network ends now, built and propagated, and the id of an active user in it."""
    with scratch_home(settings, is_brief=True, heap_mb=1024, page_cache_mb=128) as home:
        folder = home.settings.home / "tables"
        # A first run compiles the kernels, which takes about as long as starting Neo4j: do both at once.
        with ThreadPoolExecutor(1) as pool:
            warm_up = pool.submit(_invent, home.settings, folder)
            home.server.start()
            user = warm_up.result()
        from simgraph.jobs.importing import import_tables
        from simgraph.jobs.propagating import propagate
        from simgraph.jobs.rebuilding import rebuild

        import_tables(home, [folder])
        rebuild(home, engine="native")  # a Neo4j that has just started takes far longer over it
        propagate(home)
        yield home, user


def _invent(settings: Settings, folder: Path) -> str:
    """Write the tables, compute a feed on them to compile the kernels, and choose the user to show."""
    import numpy as np

    from simgraph.engine.engine import Engine
    from simgraph.engine.state import State
    from simgraph.jobs.generating import generate_tables
    from simgraph.jobs.offline import read_network
    from simgraph.replay.replay import similar_users

    generate_tables(folder, "demo")
    network = read_network([folder])
    user = int(np.argsort(-network.shares().sizes(), kind="stable")[len(network.users) // 10])
    similar = similar_users(network, settings.similarity)
    engine = Engine(State(network, similar, time.time(), settings.lifetime, settings.propagation))
    engine.state.settle()
    post_filter = engine.filter_for(user)
    engine.page(post_filter, "feed", 10)
    return network.users[user]
