"""`simadmin stream` and `simadmin bluesky`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from simgraph.cli.options import HomeOption, JsonOption, listed, opened
from simgraph.cli.output import print_result

stream = typer.Typer(no_args_is_help=True, help="Follow a network's live events.")
app = typer.Typer(no_args_is_help=True, help="Offer the feed on Bluesky.")

_JETSTREAM = "wss://jetstream.us-east.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents"
_PASSWORD = "BLUESKY_APP_PASSWORD"


@stream.command()
def bluesky(
    url: Annotated[
        str, typer.Option(help="A Jetstream server; a path of /subscribe is version 1.")
    ] = _JETSTREAM,
    lang: Annotated[str | None, typer.Option(help="Keep only posts in these languages: de,fr.")] = None,
    accounts: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Keep only what they do: a DID or handle a line."),
    ] = None,
    fetch_follows: Annotated[
        bool, typer.Option("--fetch-follows", help="First fetch those accounts' follows and blocks.")
    ] = False,
    replies: Annotated[bool, typer.Option("--replies", help="Let replies into feeds.")] = False,
    adult: Annotated[bool, typer.Option("--adult", help="Let posts labelled as adult into feeds.")] = False,
    retention_days: Annotated[
        float | None, typer.Option(help="How long to keep posts and shares. [default: the setting, or 7]")
    ] = None,
    silence: Annotated[float, typer.Option(min=0.1, help="Reconnect after so many seconds of it.")] = 30,
    stop_after: Annotated[
        int | None, typer.Option(min=1, help="End once so many messages are stored.")
    ] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Store Bluesky's posts, reposts, likes and follows as they happen, until Ctrl-C."""
    from simgraph.connectors.bluesky.streaming import StreamOptions, follow_stream

    options = StreamOptions(url, listed(lang), accounts, fetch_follows, replies, adult, silence, stop_after)
    with opened(home_folder, retention_days=retention_days) as home:
        print_result(follow_stream(home, options), json)


@stream.command()
def status(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Show how far the stream has come, and what it has missed."""
    from simgraph.connectors.bluesky.streaming import stream_status

    with opened(home_folder) as home:
        print_result(stream_status(home), json)


@app.command()
def publish(
    handle: Annotated[str, typer.Argument(help="The account that publishes the feed.")],
    name: Annotated[str, typer.Option(help="What readers see.")] = "SimGraph",
    description: Annotated[str | None, typer.Option(help="Shown under the name.")] = None,
    key: Annotated[str, typer.Option(help="The last part of the feed's address.")] = "simgraph",
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Create or change the feed's record. Asks for an app password, unless $BLUESKY_APP_PASSWORD has it."""
    from simgraph.connectors.bluesky.publishing import publish_feed

    def password() -> str:
        return os.environ.get(_PASSWORD) or str(typer.prompt("App password", hide_input=True, err=True))

    with opened(home_folder) as home:
        print_result(publish_feed(home, handle, password, key, name, description), json)
