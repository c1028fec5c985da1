"""`simadmin browser`."""

import sys
from typing import Annotated

import typer

from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import print_json

app = typer.Typer()

OpenOption = Annotated[
    bool | None,
    typer.Option("--open/--no-open", help="Open it in a web browser. [default: in a terminal]"),
]


@app.command()
def browser(open_it: OpenOption = None, home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Explore the graph in Neo4j Browser, with a guide."""
    import webbrowser

    from simgraph.jobs.local_database import browser_login

    with opened(home_folder) as home:
        login = browser_login(home)
    if json:
        print_json(login)
    else:
        _describe(login)
    if login["browser"] and (sys.stdout.isatty() and not json if open_it is None else open_it):
        webbrowser.open(login["browser"])


def _describe(login: dict[str, str | None]) -> None:
    nowhere = f"this server does not say where it is. Connect any Browser to {login['uri']}."
    print(f"Neo4j Browser: {login['browser'] or nowhere}")
    print(f"Log in as {login['username']}, with the password {login['password'] or 'in NEO4J_PASSWORD'}")
    if login["guide"]:
        print(f"The guide opens by itself. To see it again, run  :play {login['guide']}")
    else:
        print(f"Queries to paste: {login['queries']}\nStyle sheet to upload: {login['style']}")
