"""`simadmin demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from simgraph import progress
from simgraph.cli.asking import print_feed
from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import print_json
from simgraph.errors import InvalidInputError

if TYPE_CHECKING:
    from socket import socket

    from simgraph.config.home import Home

app = typer.Typer()


@app.command()
def demo(
    serve: Annotated[bool, typer.Option(help="Go on to serve it, until Ctrl-C.")] = True,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="[default: 8000, or any free one]")
    ] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Try it all on a small invented network."""
    from simgraph.jobs.demo import demo_home

    with opened(home_folder) as own:
        listener = _reserve(port) if serve else None
        progress.note("This network is invented, and lives in a temporary home of its own.")
        with demo_home(own.settings) as (home, user):
            from simgraph.jobs.asking import recommend

            feed, login = recommend(home, user), home.server.credentials()
            if json:
                print_json({"invented": True, "user": user, **feed, "browser": login.browser})
            else:
                print(f"The feed of user {user} in this invented network:")
                print_feed(feed)
                print(f"\nNeo4j Browser: {login.browser}\n  as {login.username}, password {login.password}")
            if listener:
                _serve(home, user, listener)
            else:
                progress.note("Stopping. Without --no-serve, Browser and the REST API stay up.")


def _reserve(port: int | None) -> socket:
    from simgraph.server.http.serving import reserve

    try:
        return reserve("127.0.0.1", 8000 if port is None else port)
    except InvalidInputError:
        if port is not None:
            raise InvalidInputError(
                f"The port {port} is taken. Choose another, or leave --port out."
            ) from None
        return reserve("127.0.0.1", 0)


def _serve(home: Home, user: str, listener: socket) -> None:
    from simgraph.jobs.demo_readers import EXPERIMENT, simulated_readers
    from simgraph.jobs.keys import create_first_key, login_link
    from simgraph.server.http import serving as server
    from simgraph.server.job_requests import FindBubbles, LearnTopics

    listener.listen()  # so that the line below works from the moment it is shown
    url, key = server.url_of(listener), create_first_key(home)
    print(f"REST API: {url}/docs")
    print(f'  curl -H "Authorization: Bearer {key}" "{url}/v1/users/{user}/recommendations?limit=3"')
    print(f"Console: {login_link(home, url)}")
    print("  This logs in once. After that, log in with the key above.")
    print("Topics and communities follow in some seconds.")
    print(f"Simulated readers take part in an experiment: {url}/#/experiments/{EXPERIMENT.name}")
    print("Ctrl-C stops the demo and deletes its data.")
    with simulated_readers(home, url, key or "", spared=user):
        server.serve(home, listener, first_jobs=[LearnTopics(kind="topics"), FindBubbles(kind="bubbles")])
