"""`simadmin keys`."""

from typing import Annotated

import typer

from simgraph import progress
from simgraph.choices import Scope
from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import moment, print_json, print_result, print_table

app = typer.Typer(help="Make, list and revoke the REST API's keys.", no_args_is_help=True)

NameArgument = Annotated[str, typer.Argument(help="What the key is for.")]


@app.command()
def create(
    name: NameArgument,
    scope: Annotated[
        Scope, typer.Option(help="write adds events and erasures; admin adds jobs and feeds.")
    ] = "read",
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Make a key, and show it this once."""
    from simgraph.jobs.keys import create_key

    with opened(home_folder) as home:
        print_result(create_key(home, name, scope), json)
        progress.note("Only a hash is stored, so keep the key now.")


@app.command()
def link(
    url: Annotated[
        str | None, typer.Option(help="Where you reach the server. [default: the running server's address]")
    ] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Print a link that logs in to the console, once."""
    from simgraph.config.running import running_servers
    from simgraph.jobs.keys import login_link

    with opened(home_folder) as home:
        url = url or next((server.url for server in running_servers(home.settings)), "http://127.0.0.1:8000")
        print_result({"link": login_link(home, url)}, json)


@app.command("list")
def list_(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """List the keys' names and scopes."""
    from simgraph.jobs.keys import list_keys

    with opened(home_folder) as home:
        keys = list_keys(home)
    if json:
        print_json({"items": keys})
    else:
        print_table(
            ("name", "scope", "created"), [(k["name"], k["scope"], moment(k["created"])) for k in keys]
        )


@app.command()
def revoke(name: NameArgument, home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """End a key. Running servers refuse it within a second."""
    from simgraph.jobs.keys import revoke_key

    with opened(home_folder) as home:
        revoke_key(home, name)
    print_result({"revoked": name}, json)
