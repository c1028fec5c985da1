"""The command that describes a network."""

from typing import Annotated

import typer

from simgraph.cli.options import CandidatesOption, HomeOption, JsonOption, NeighborsOption, TauOption, opened
from simgraph.cli.reports import DataOption, LifetimeOption, ReportOption, SeedOption, show

app = typer.Typer()


@app.command()
def analyze(
    data: DataOption = None,
    sample: Annotated[int, typer.Option(min=1, help="How many users paths are measured from.")] = 2000,
    seed: SeedOption = 0,
    lifetime_hours: LifetimeOption = None,
    candidates: CandidatesOption = None,
    tau: TauOption = None,
    max_neighbors: NeighborsOption = None,
    report: ReportOption = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Measure paths, sharing, lifetimes and homophily, and suggest settings."""
    from simgraph.evaluation.settings import AnalysisSettings
    from simgraph.jobs.analysis import analyze_network
    from simgraph.jobs.studies import network_in, settings_in

    flags = {
        "lifetime_hours": lifetime_hours,
        "candidates": candidates,
        "tau": tau,
        "max_neighbors": max_neighbors,
    }
    with opened(home_folder, **flags) as home:
        settings = settings_in(home, AnalysisSettings, {"sample": sample, "seed": seed}, stored=not data)
        show(analyze_network(network_in(home, data or None), settings), report, json)
