"""The commands that write SIMILAR and PROB edges."""

from pathlib import Path
from typing import Annotated

import typer

from simgraph.choices import Builder, Strategy
from simgraph.cli.options import (
    BetaOption,
    CandidatesOption,
    GammaPOption,
    HomeOption,
    JsonOption,
    NeighborsOption,
    SolverOption,
    TauOption,
    opened,
)
from simgraph.cli.output import print_result

app = typer.Typer()

DataOption = Annotated[
    list[Path] | None, typer.Option(help="Work on these tables, with no database. May be repeated.")
]
OutOption = Annotated[
    Path | None, typer.Option(help="With --data: the folder of similar.parquet and prob.parquet.")
]


@app.command()
def rebuild(
    strategy: Annotated[
        Strategy,
        typer.Option(
            help="scratch starts from the follows, crossfold from the old edges; update only rescores."
        ),
    ] = "scratch",
    engine: Annotated[Builder, typer.Option(help="Build inside Neo4j, or in a compiled kernel.")] = "auto",
    candidates: CandidatesOption = None,
    tau: TauOption = None,
    max_neighbors: NeighborsOption = None,
    stories: Annotated[
        bool | None, typer.Option(help="Count the posts of one story as one item. Needs `simadmin topics`.")
    ] = None,
    user: Annotated[list[str] | None, typer.Option(help="Only this user's edges. May be repeated.")] = None,
    data: DataOption = None,
    out: OutOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Build on this Dask scheduler's workers.")
    ] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Link each user to the most similar others.

    Candidates, tau, max-neighbors and stories start as auto, 0, 50 and off, and stay as the last rebuild
    set them.
    """
    _check_files(data, out, "--engine cypher", engine == "cypher")
    with opened(
        home_folder,
        candidates=candidates,
        tau=tau,
        max_neighbors=max_neighbors,
        stories=stories,
        scheduler=scheduler,
    ) as home:
        if data and out:
            from simgraph.jobs.on_files.rebuilding import rebuild_files

            print_result(rebuild_files(home.settings, data, out, strategy, user or None), json)
        else:
            from simgraph.jobs.rebuilding import rebuild

            print_result(rebuild(home, strategy, engine, user or None), json)


@app.command()
def propagate(
    post: Annotated[str | None, typer.Option(help="Solve this post, changed or not.")] = None,
    solver: SolverOption = None,
    beta: BetaOption = None,
    gamma_k: Annotated[
        float | None, typer.Option(min=0, help="Scale beta by popularity: half of it at this many shares.")
    ] = None,
    gamma_p: GammaPOption = None,
    data: DataOption = None,
    out: OutOption = None,
    replay: Annotated[
        float, typer.Option(min=0, max=1, help="With --data: this last part of the shares comes one by one.")
    ] = 0,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Write each user's best live posts as PROB edges."""
    _check_files(data, out, "--post", post is not None)
    if replay and not data:
        raise typer.BadParameter("--replay is for files. Give --data and --out too.")
    with opened(home_folder, solver=solver, beta=beta, gamma_k=gamma_k, gamma_p=gamma_p) as home:
        if data and out:
            from simgraph.jobs.on_files.propagating import propagate_files

            print_result(propagate_files(home.settings, data, out, replay), json)
        else:
            from simgraph.jobs.propagating import propagate

            print_result(propagate(home, post), json)


def _check_files(data: list[Path] | None, out: Path | None, option: str, is_given: bool) -> None:
    """Refuse --data or --out alone, and --data beside `option`, which only a database can serve."""
    if bool(data) != bool(out):
        raise typer.BadParameter("--data and --out go together: the tables, and a folder for the result.")
    if data and is_given:
        raise typer.BadParameter(f"{option} needs a database. Leave it out, or --data and --out.")
