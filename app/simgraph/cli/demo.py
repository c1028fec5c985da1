"""`simadmin demo`."""

import threading
from typing import Annotated

import typer

from simgraph import progress
from simgraph.cli.asking import print_feed
from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import print_json

app = typer.Typer()


@app.command()
def demo(
    serve: Annotated[bool, typer.Option(help="Stay up until Ctrl-C.")] = True,
    home: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Try it all on a small invented network."""
    from simgraph.service.demo import demo_home

    with opened(home) as own:
        progress.note("This network is invented, and lives in a temporary home of its own.")
        with demo_home(own.settings) as (network, user):
            from simgraph.service.asking import recommend

            feed, login = recommend(network, user), network.server.credentials()
            if json:
                print_json({"user": user, **feed, "browser": login.browser})
            else:
                print(f"The feed of user {user}:")
                print_feed(feed)
            progress.note(f"\nBrowser: {login.browser}\n  user {login.username}, password {login.password}")
            if serve:
                threading.Event().wait()
