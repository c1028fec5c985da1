"""`simadmin serve`."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from simgraph.cli.options import HomeOption, opened

if TYPE_CHECKING:
    from simgraph.config.home import Home

app = typer.Typer()

HostOption = Annotated[str, typer.Option(help="The address to listen on.")]
PortOption = Annotated[int, typer.Option(min=0, max=65_535)]
WorkersOption = Annotated[int, typer.Option(min=1, help="Processes, each with the network in memory.")]


@app.command()
def serve(
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
    workers: WorkersOption = 1,
    home_folder: HomeOption = None,
) -> None:
    """Take events and serve feeds over REST."""
    with opened(home_folder) as home:
        run_server(home, host, port, workers, nullcontext())


def run_server(home: Home, host: str, port: int, workers: int, beside: AbstractContextManager[None]) -> None:
    """Say how to reach a server, and run it inside `beside`."""
    from simgraph.config.sizing import require_room
    from simgraph.jobs.keys import LINK_MINUTES, create_first_key, login_link
    from simgraph.server.http import serving as server

    listener = server.reserve(host, port)
    require_room(home, "serve", workers)
    with beside:
        if key := create_first_key(home):
            print(f"This admin key is shown only now: {key}")
        print(f"Starting at {server.url_of(listener)}; the API is described at /docs.")
        print(f"Console: {login_link(home, server.url_to_visit(listener))}")
        print(f"  This logs in once, within {LINK_MINUTES} minutes. `simadmin keys link` prints another.")
        server.serve(home, listener, workers)
