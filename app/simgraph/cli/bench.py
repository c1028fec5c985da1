"""`simadmin bench`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import print_json, print_table

app = typer.Typer()


@app.command()
def bench(
    suites: Annotated[
        list[str] | None,
        typer.Argument(
            help="Which to run. [default: all but abuse, ageing, scale, tour, files, soak, faults]"
        ),
    ] = None,
    preset: Annotated[str, typer.Option(help="The generated load.")] = "reference",
    follows: Annotated[
        Path | None, typer.Option(exists=True, help="Real follows to generate it over.")
    ] = None,
    small: Annotated[
        Path | None,
        typer.Option(
            "--data", "--small", exists=True, help="A real set: for abuse to attack, or to time as well."
        ),
    ] = None,
    keep: Annotated[Path | None, typer.Option(help="A folder that keeps the load for later runs.")] = None,
    minutes: Annotated[float, typer.Option(min=0.5, help="How long the soak lasts.")] = 30,
    seed: Annotated[
        list[int] | None, typer.Option(help="For faults; repeat it for more rounds. [default: 0]")
    ] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Measure speed beside baselines, or stage attacks and faults, in temporary homes."""
    from simgraph.bench.suites import Extent, run_suites

    with opened(home_folder) as home:
        figures = list(
            run_suites(
                home.settings, suites or [], preset, follows, small, keep, Extent(minutes, seed or [0])
            )
        )
    if json:
        print_json({"figures": [asdict(figure) for figure in figures]})
    else:
        header = ("work", "measured", "unit", "baseline", "it took", "ratio", "target", "met")
        print_table(
            header,
            [
                (f.work, f.value, f.unit, f.baseline, f.baseline_value, f.ratio, f.target, f.met)
                for f in figures
            ],
        )
    if any(figure.unit == "problems" and figure.value for figure in figures):  # a missed speed is no failure
        raise typer.Exit(1)
