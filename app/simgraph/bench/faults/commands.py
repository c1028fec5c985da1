"""Scenarios in which an import or a rebuild is cut short, and then repeated."""

import csv
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simgraph.bench.faults import checks
from simgraph.bench.faults.ledger import Facts
from simgraph.bench.faults.site import Site, wait_until
from simgraph.bench.faults.trial import FaultRun
from simgraph.jobs.importing import import_tables
from simgraph.jobs.rebuilding import rebuild
from simgraph.localdb.layout import Layout
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.store import state
from simgraph.units import DAY

_IMPORTED_POSTS, _RETWEETS_EACH = 2_000, 8


def kill_offline_import(trial: FaultRun) -> None:
    """Kill the site's first import, repeat it, and start the server.

    There is no load, since the offline importer is for a database that nobody uses.
    """
    site, layout = trial.site, Layout(trial.site.home.settings.home / "neo4j")
    stages = [lambda: any(layout.staging.glob("*/home/admin.log")), site.home.server.has_data]
    site.kill(site.launch("import", site.tables), once=site.draw.choice(stages), within=2)
    import_tables(site.home, [site.tables])
    left = [*(site.home.settings.home / "scratch").iterdir()]
    trial.expect(not left, f"the killed import left {left} behind")
    rebuild(site.home, engine="native", chosen=SimilaritySettings(max_neighbors=20))
    site.serve()


def kill_online_import(trial: FaultRun) -> None:
    site = trial.site
    file, facts = new_retweets(site)
    with trial.under_load():
        _kill_while_it_writes(site, "import", file)
        import_tables(site.home, [file])
    site.ledger.imported |= facts


def abandon_online_import(trial: FaultRun) -> None:
    """Kill an import, and check that the server loads what it wrote before anyone repeats it."""
    with _imported_afterwards(trial.site) as file:
        with trial.under_load():
            _kill_while_it_writes(trial.site, "import", file)
        trial.problems += checks.wrong_feeds(trial.site)


def kill_neo4j_under_an_import(trial: FaultRun) -> None:
    site = trial.site
    with _imported_afterwards(site) as file, trial.under_load():
        child = site.launch("import", file)
        wait_until(lambda: _is_writing(site), "the import writes")
        site.neo4j.kill()
        trial.expect_refusal(child, saying="does not answer")


def kill_rebuild(trial: FaultRun) -> None:
    site = trial.site
    with trial.under_load():
        engine = site.draw.choice(["native", "cypher"])
        _kill_while_it_writes(site, "rebuild", "--engine", engine, "--max-neighbors", 50)
    rebuild(site.home, engine="native")
    # Another one computes every edge from nothing, and counts how the stored ones differ.
    again, stored = rebuild(site.home, engine="native"), state.totals(site.home.database)["similar"]
    differing = again["added"] + again["changed"] + again["removed"] + abs(again["edges"] - stored)
    trial.expect(not differing, f"{differing:,} SIMILAR edges are not those of an undisturbed rebuild")


def new_retweets(site: Site) -> tuple[Path, Facts]:
    """Write a table of retweets of new posts from the last week, and return it with its facts."""
    name, now = uuid.uuid4().hex, int(time.time())
    facts: Facts = {
        ("retweet", user, f"{name}-{post}"): now - post * 7 * DAY // _IMPORTED_POSTS
        for post in range(_IMPORTED_POSTS)
        for user in site.draw.sample(site.users, _RETWEETS_EACH)
    }
    with (file := site.scratch / f"retweets-{name}.csv").open("w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows(
            [("user", "post", "time"), *((*fact[1:], at) for fact, at in facts.items())]
        )
    return file, facts


@contextmanager
def _imported_afterwards(site: Site) -> Iterator[Path]:
    """Yield a table of new retweets, and after the block import it whole and note it in the ledger."""
    file, facts = new_retweets(site)
    yield file
    import_tables(site.home, [file])
    site.ledger.imported |= facts


def _kill_while_it_writes(site: Site, *arguments: object) -> None:
    site.kill(site.launch(*arguments), once=lambda: _is_writing(site), within=0.4)


def _is_writing(site: Site) -> bool:
    return state.read_state(site.home.database).bulk_at is not None
