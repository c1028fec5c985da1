"""The commands that report on a database and keep it in order."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from simgraph.choices import ClockMode
from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import moment, print_json, print_result, print_table

app = typer.Typer()


@app.command()
def status(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Count what the database holds."""
    from simgraph.jobs.status import status

    with opened(home_folder) as home:
        _print_dated(status(home), json)


@app.command()
def clock(
    mode: Annotated[
        ClockMode | None, typer.Argument(help="live is the wall clock; archive, the newest post or share.")
    ] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Show or switch the clock that decides which posts are live."""
    from simgraph.jobs.status import clock

    with opened(home_folder) as home:
        _print_dated(clock(home, mode), json)


@app.command()
def migrate(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Bring the database to this release's format."""
    from simgraph.jobs.status import migrate

    with opened(home_folder) as home:
        result = migrate(home)
        print_result(result if json else result | {"applied": result["applied"] or "nothing was due"}, json)


@app.command()
def prune(
    days: Annotated[float | None, typer.Option(help="How many to keep. [default: retention_days]")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Delete old posts, with their shares."""
    from simgraph.jobs.pruning import prune

    with opened(home_folder, retention_days=days) as home:
        _print_dated(prune(home, dry_run=dry_run), json)


@app.command()
def doctor(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Check the machine, the database, the data, and a Bluesky feed's public side."""
    from simgraph.jobs.status import doctor

    with opened(home_folder) as home:
        checks = doctor(home)
        if home.settings.bluesky_hostname:
            from simgraph.connectors.bluesky.diagnosis import public_checks  # an optional extra

            checks += public_checks(home)
    is_well = all(check.ok for check in checks)
    if json:
        print_json({"ok": is_well, "checks": [asdict(check) for check in checks]})
    else:
        print_table((), [("ok" if check.ok else "FAILED", check.name, check.detail) for check in checks])
    raise typer.Exit(0 if is_well else 1)


def _print_dated(result: dict[str, Any], as_json: bool) -> None:
    dates = {
        name: moment(result[name]) for name in ("now", "newest", "rebuilt_at", "before") if name in result
    }
    print_result(result if as_json else result | dates, as_json)
