"""`simadmin serve`."""

from typing import Annotated

import typer

from simgraph.cli.options import HomeOption, opened

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes, each with the network in memory.")] = 1,
    home_folder: HomeOption = None,
) -> None:
    """Take events and serve feeds over REST."""
    from simgraph.config.sizing import require_room
    from simgraph.jobs.keys import LINK_MINUTES, create_first_key, login_link
    from simgraph.server.http import serving as server

    with opened(home_folder) as home:
        listener = server.reserve(host, port)
        require_room(home, "serve", workers)
        if key := create_first_key(home):
            print(f"This admin key is shown only now: {key}")
        print(f"Starting at {server.url_of(listener)}; the API is described at /docs.")
        print(f"Console: {login_link(home, server.url_to_visit(listener))}")
        print(f"  This logs in once, within {LINK_MINUTES} minutes. `simadmin keys link` prints another.")
        server.serve(home, listener, workers)
