"""`simadmin stream` and `simadmin bluesky`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from simgraph.cli.options import HomeOption, JsonOption, listed, opened
from simgraph.cli.output import print_result
from simgraph.cli.serve import HostOption, PortOption, WorkersOption, run_server

stream = typer.Typer(no_args_is_help=True, help="Follow a network's live events.")
app = typer.Typer(no_args_is_help=True, help="Offer the feed on Bluesky.")

_JETSTREAM = "wss://jetstream.us-east.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents"
_PASSWORD = "BLUESKY_APP_PASSWORD"


_Url = Annotated[str, typer.Option(help="A Jetstream server; a path of /subscribe is version 1.")]
_Lang = Annotated[str | None, typer.Option(help="Keep only posts in these languages: de,fr.")]
_Accounts = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="A community: a DID or handle a line.")
]
_Replies = Annotated[bool, typer.Option("--replies", help="Let replies into feeds.")]
_Adult = Annotated[bool, typer.Option("--adult", help="Let posts labelled as adult into feeds.")]
_Retention = Annotated[
    float | None, typer.Option(help="How long to keep posts and shares. [default: the setting, or 7]")
]
_Silence = Annotated[float, typer.Option(min=0.1, help="Reconnect after so many seconds of it.")]
_StopAfter = Annotated[int | None, typer.Option(min=1, help="End once so many messages are stored.")]
_Always = Annotated[bool, typer.Option("--fetch-follows", hidden=True)]  # members' history is always fetched
_ENROL = "Enrol whoever opens the feed, and keep what matters to them."


@stream.command()
def bluesky(
    url: _Url = _JETSTREAM,
    lang: _Lang = None,
    accounts: _Accounts = None,
    enrol: Annotated[bool, typer.Option(help=_ENROL)] = False,
    replies: _Replies = False,
    adult: _Adult = False,
    retention_days: _Retention = None,
    silence: _Silence = 30,
    stop_after: _StopAfter = None,
    _: _Always = False,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Store Bluesky's posts, reposts, likes and follows as they happen, until Ctrl-C."""
    from simgraph.connectors.bluesky.streaming import StreamOptions, follow_stream

    options = StreamOptions(url, listed(lang), accounts, enrol, replies, adult, silence, stop_after)
    with opened(home_folder, retention_days=retention_days) as home:
        print_result(follow_stream(home, options), json)


@stream.command()
def status(home_folder: HomeOption = None, json: JsonOption = False) -> None:
    """Show how far the stream has come, and what it has missed."""
    from simgraph.connectors.bluesky.streaming import stream_status

    with opened(home_folder) as home:
        print_result(stream_status(home), json)


@app.command()
def run(
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
    workers: WorkersOption = 1,
    url: _Url = _JETSTREAM,
    lang: _Lang = None,
    accounts: _Accounts = None,
    enrol: Annotated[bool | None, typer.Option(help=f"{_ENROL} [default: unless --accounts]")] = None,
    replies: _Replies = False,
    adult: _Adult = False,
    retention_days: _Retention = None,
    silence: _Silence = 30,
    stop_after: _StopAfter = None,
    _: _Always = False,
    home_folder: HomeOption = None,
) -> None:
    """Follow the stream and serve the feed, until Ctrl-C."""
    from simgraph.connectors.bluesky.beside import streaming_beside
    from simgraph.connectors.bluesky.publishing import require_hostname
    from simgraph.connectors.bluesky.streaming import StreamOptions
    from simgraph.server.http.logs import as_in_a_server

    enrol = accounts is None if enrol is None else enrol
    options = StreamOptions(url, listed(lang), accounts, enrol, replies, adult, silence, stop_after)
    with opened(home_folder, retention_days=retention_days) as home:
        require_hostname(home.settings)
        run_server(home, host, port, workers, streaming_beside(home, options, as_in_a_server))


@app.command()
def publish(
    handle: Annotated[str, typer.Argument(help="The account that publishes the feed.")],
    feed: Annotated[str | None, typer.Option(help="The named feed to serve. [default: default]")] = None,
    name: Annotated[
        str | None, typer.Option(help="What readers see. [default: SimGraph, or the feed's]")
    ] = None,
    description: Annotated[str | None, typer.Option(help="Shown under the name.")] = None,
    key: Annotated[
        str | None, typer.Option(help="The last part of its address. [default: simgraph, or the feed's name]")
    ] = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Create or change a feed's record. Asks for an app password, unless $BLUESKY_APP_PASSWORD has it."""
    from simgraph.connectors.bluesky.publishing import publish_feed

    def password() -> str:
        return os.environ.get(_PASSWORD) or str(typer.prompt("App password", hide_input=True, err=True))

    with opened(home_folder) as home:
        published = publish_feed(
            home, handle, password, feed=feed, key=key, name=name, description=description
        )
        print_result(published, json)
