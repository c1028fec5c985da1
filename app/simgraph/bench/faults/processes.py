"""Scenarios in which the server or Neo4j dies or freezes."""

from simgraph.bench.faults.site import wait_until
from simgraph.bench.faults.trial import FaultRun


def kill_server(trial: FaultRun) -> None:
    with trial.under_load(server_dies=True):
        trial.site.server.process.kill()
        trial.site.serve()


def kill_neo4j(trial: FaultRun) -> None:
    with trial.under_load() as crowd:
        trial.site.neo4j.kill()
        wait_until(crowd.all_get(503), "writes are refused and reads go on")


def kill_neo4j_again_while_it_recovers(trial: FaultRun) -> None:
    site = trial.site
    with trial.under_load():
        (first := site.neo4j).kill()
        wait_until(lambda: site.home.server.status().pid not in (None, first.pid), "Neo4j is started again")
        site.pause(6)
        site.neo4j.kill()


def freeze_neo4j(trial: FaultRun) -> None:
    site = trial.site
    with trial.under_load() as crowd:
        (neo4j := site.neo4j).suspend()
        try:
            wait_until(crowd.all_get(503), "writes are refused")
            wait_until(crowd.all_get(503), "reads go on")
            trial.expect(site.call("/health/ready").status_code == 503, "the server says that it is ready")
            site.pause(site.draw.choice([1, 15]))  # before or after the driver gives its connections up
        finally:
            neo4j.resume()
    trial.expect(site.neo4j == neo4j, "a Neo4j that was only slow has been replaced")
