"""The suite that runs every scenario once for each seed, on a site that the first of them sets up."""

from collections.abc import Callable, Iterator

from simgraph import progress
from simgraph.bench.faults import commands, processes, storage
from simgraph.bench.faults.disk import SkippedError
from simgraph.bench.faults.site import Site, new_site
from simgraph.bench.faults.trial import FaultRun
from simgraph.bench.figures import Figure, at_most
from simgraph.bench.load import Load
from simgraph.bench.suites import Extent
from simgraph.errors import SimGraphError

Scenario = Callable[[FaultRun], None]

SCENARIOS: tuple[Scenario, ...] = (
    commands.kill_offline_import,
    commands.kill_online_import,
    commands.abandon_online_import,
    commands.kill_rebuild,
    commands.kill_neo4j_under_an_import,
    processes.kill_server,
    processes.kill_neo4j,
    processes.kill_neo4j_again_while_it_recovers,
    processes.freeze_neo4j,
    storage.restore_backup,
    storage.kill_backup,
    storage.fill_disk,
    storage.write_to_a_full_disk,
)
_PROMPT_SECONDS = 7


def run(load: Load, extent: Extent) -> Iterator[Figure]:
    for seed in extent.seeds:
        with new_site(load.settings, seed) as site, progress.task(f"Seed {seed}", len(SCENARIOS)) as advance:
            for scenario in SCENARIOS:
                name = f"{scenario.__name__.replace('_', ' ')}, seed {seed}"
                try:
                    yield from _figures(name, strike(site, scenario))
                except SkippedError as reason:
                    progress.note(f"Skipped {name}: {reason}.")
                except SimGraphError as error:  # the site is no longer fit for the rest
                    progress.note(f"{name}: {error}")
                    yield at_most(f"{name}: broke off", 1, "problems", 0)
                    break
                advance(1)


def strike(site: Site, scenario: Scenario) -> FaultRun:
    """Run one scenario on a site, and check the site afterwards."""
    scenario(trial := FaultRun(site))
    trial.check()
    return trial


def _figures(name: str, trial: FaultRun) -> Iterator[Figure]:
    for problem in trial.problems[:10]:
        progress.note(f"{name}: {problem}")
    yield at_most(f"{name}: {trial.crowd.events:,} events acknowledged", len(trial.problems), "problems", 0)
    if trial.crowd.slowest_refusal:
        yield at_most(
            f"{name}: slowest refusal of a write", trial.crowd.slowest_refusal, "s", _PROMPT_SECONDS
        )
