"""`simadmin db`: the home's own Neo4j."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from simgraph import progress
from simgraph.cli.options import HomeOption, JsonOption, YesOption, confirm, opened
from simgraph.cli.output import print_result

app = typer.Typer(help="Start, stop, back up and restore the home's own Neo4j.", no_args_is_help=True)


@app.command()
def start(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Start the database. It runs until `db stop`."""
    with opened(home_folder) as home:
        home.server.start()
        print_result(asdict(home.server.status()), json)


@app.command()
def stop(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Stop the database."""
    with opened(home_folder) as home:
        print_result({"was_running": home.server.stop(), "running": False}, json)


@app.command()
def status(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Say whether and where the database runs."""
    with opened(home_folder) as home:
        print_result(asdict(home.server.status()), json)


@app.command()
def credentials(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Print the address and password for Browser or a driver."""
    from simgraph.jobs import local_database

    with opened(home_folder) as home:
        print_result(local_database.credentials(home), json)


@app.command()
def reset(yes: YesOption = False, home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Stop the database and delete all that it holds."""
    with opened(home_folder) as home:
        confirm(f"Delete the whole network in {home.settings.home}?", yes)
        home.server.reset()
        print_result({"reset": str(home.settings.home)}, json)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Write the database to a file, without what was erased. Writes go on meanwhile."""
    from simgraph.config.backups import back_up

    with opened(home_folder) as home:
        back_up(home.server, file)
        print_result({"file": str(file), "bytes": file.stat().st_size}, json)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `db backup`.")],
    keys: Annotated[
        bool,
        typer.Option(
            help="With --no-keys, for a staging copy, the original's API keys, console sessions, "
            "log-in links and cursors do not work on it."
        ),
    ] = True,
    yes: YesOption = False,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Replace the database by a backup."""
    from simgraph.jobs import local_database

    with opened(home_folder) as home:
        confirm(f"Replace the network in {home.settings.home} by {file}?", yes)
        local_database.restore(home, file, with_keys=keys)
        if not keys:
            progress.note("The copy has no stored keys. Make one with `simadmin keys create`.")
        print_result({"restored": str(file)}, json)
