"""`simadmin feeds`."""

import json as jsonlib
from pathlib import Path
from typing import Annotated, Any

import typer

from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import print_json, print_result, print_table

app = typer.Typer(help="Shape named feeds. Running servers follow within a second.", no_args_is_help=True)

NameArgument = Annotated[
    str, typer.Argument(help="The feed's name. `default` serves a request that names none.")
]


@app.command("list")
def list_(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """List the feeds, and what each one changes."""
    from simgraph.jobs import feeds
    from simgraph.store.feeds import live

    with opened(home_folder) as home:
        found = live(home.database)
    if json:
        print_json(feeds.listed(found))
    else:
        rows = [
            (name, version, feed.model_dump_json(exclude_defaults=True))
            for name, (version, feed) in found.items()
        ]
        print_table(("name", "version", "settings"), rows)


@app.command()
def show(name: NameArgument, home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Print all of a feed's settings."""
    from simgraph.jobs import feeds
    from simgraph.store.feeds import live

    with opened(home_folder) as home:
        _print(feeds.described(live(home.database), name), json)


@app.command("set")
def set_(
    name: NameArgument,
    changes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SETTING=VALUE]...", help="Such as max_age_hours=6 or weights.trend=2. null resets one."
        ),
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A JSON file that replaces all of its settings.")] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Make a feed, or change some of its settings."""
    from simgraph.jobs import feeds

    base = feeds.parsed(file.read_bytes(), str(file)) if file else None
    with opened(home_folder) as home:
        _print(feeds.change(home, name, base, dict(map(_change, changes or ()))), json)


@app.command()
def rollback(name: NameArgument, home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Undo a feed's last change, or its deletion."""
    from simgraph.jobs import feeds

    with opened(home_folder) as home:
        _print(feeds.roll_back(home, name), json)


@app.command()
def delete(name: NameArgument, home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Delete a feed. `default` goes back to the built-in settings."""
    from simgraph.jobs import feeds

    with opened(home_folder) as home:
        _print(feeds.delete(home, name), json)


def _change(text: str) -> tuple[str, Any]:
    path, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"{text!r} has no value. Write it as max_age_hours=6.")
    try:
        return path, jsonlib.loads(value)
    except ValueError:  # a bare word, such as a model's name
        return path, value


def _print(feed: dict[str, Any], as_json: bool) -> None:
    shown = {
        key: value if isinstance(value, str) else jsonlib.dumps(value, ensure_ascii=False)
        for key, value in feed.items()
    }
    print_result(feed if as_json else shown, as_json)
