"""The commands that ask the engine."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from simgraph import progress
from simgraph.choices import PostModelName
from simgraph.cli.options import (
    BetaOption,
    GroupOption,
    GroupsOption,
    HomeOption,
    JsonOption,
    LimitOption,
    UserArgument,
    group_ids,
    listed,
    opened,
)
from simgraph.cli.output import is_for_a_table, print_result, print_table

app = typer.Typer()

_LONGEST_EXCERPT = 110

PostArgument = Annotated[str, typer.Argument(help="A post's id.")]
ModelOption = Annotated[
    str | None,
    typer.Option(help=f"One of {', '.join(get_args(PostModelName))}. [default: the feed's]"),
]
FeedOption = Annotated[str, typer.Option(help="A named feed.")]
LangOption = Annotated[str | None, typer.Option(help="Only posts in these languages, as en,fr.")]


@app.command()
def recommend(
    user: UserArgument,
    feed: FeedOption = "default",
    model: ModelOption = None,
    limit: LimitOption = 10,
    hashtag: Annotated[str | None, typer.Option(help="Only posts with this hashtag.")] = None,
    topic: Annotated[int | None, typer.Option(min=0, help="Only posts of the topic with this id.")] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="A post to leave out. Repeat it for more.")
    ] = None,
    lang: LangOption = None,
    groups: GroupsOption = None,
    group: GroupOption = None,
    explore: Annotated[
        float | None, typer.Option(min=0, max=1, help="How much to favour posts from other bubbles.")
    ] = None,
    beta: BetaOption = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """List the live posts to show a user."""
    from simgraph.engine.engine import FeedOptions
    from simgraph.jobs.asking import cold_start_warning, recommend

    options = FeedOptions(
        feed, model, listed(lang), group_ids(groups, group), explore, hashtag, topic, exclude or ()
    )
    with opened(home_folder, beta=beta) as home:
        answer = recommend(home, user, limit, options)
        if warning := cold_start_warning(home, user):
            progress.note(warning)
    if is_for_a_table(answer, json):
        print_feed(answer)


@app.command()
def more_like(
    post: PostArgument,
    user: Annotated[str | None, typer.Option(help="The reader, whose filter then applies.")] = None,
    feed: FeedOption = "default",
    lang: LangOption = None,
    groups: GroupsOption = None,
    group: GroupOption = None,
    limit: LimitOption = 10,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """List the live posts most like a post."""
    from simgraph.engine.engine import FeedOptions
    from simgraph.jobs.asking import more_like

    with opened(home_folder) as home:
        answer = more_like(
            home, post, user, limit, FeedOptions(feed, None, listed(lang), group_ids(groups, group))
        )
    if is_for_a_table(answer, json):
        print_feed(answer)


@app.command()
def digest(
    days: Annotated[float, typer.Option(min=0.01, max=366, help="The period, which ends now.")] = 7,
    out: Annotated[Path, typer.Option(help="A .csv, .jsonl or .parquet file, which is replaced.")] = Path(
        "digest.csv"
    ),
    limit: Annotated[int, typer.Option(min=1, max=100, help="How many posts for each user.")] = 10,
    lang: LangOption = None,
    feed: FeedOption = "default",
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Write everyone's best unseen posts of the last days to a file."""
    from simgraph.engine.engine import FeedOptions
    from simgraph.jobs.digest import write_digest

    with opened(home_folder) as home:
        print_result(write_digest(home, out, days, limit, FeedOptions(feed, languages=listed(lang))), json)


@app.command()
def similar(
    user: UserArgument, limit: LimitOption = 10, home_folder: HomeOption = None, json: JsonOption = False
) -> None:
    """List the users most like a user."""
    from simgraph.jobs.asking import similar

    with opened(home_folder) as home:
        _print_accounts(similar(home, user, limit), json)


@app.command()
def audience(
    post: PostArgument,
    limit: LimitOption = 10,
    groups: GroupsOption = None,
    group: GroupOption = None,
    beta: BetaOption = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """List the users most likely to share a post."""
    from simgraph.jobs.asking import audience

    with opened(home_folder, beta=beta) as home:
        _print_accounts(audience(home, post, limit, group_ids(groups, group)), json)


@app.command()
def explain(
    user: UserArgument,
    post: PostArgument,
    feed: FeedOption = "default",
    model: ModelOption = None,
    groups: GroupsOption = None,
    group: GroupOption = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Say why a user is, or is not, shown a post."""
    from simgraph.engine.engine import FeedOptions
    from simgraph.jobs.asking import explain

    with opened(home_folder) as home:
        answer = explain(home, user, post, FeedOptions(feed, model, groups=group_ids(groups, group)))
    print_result(
        answer if json else {name: value for name, value in answer.items() if not isinstance(value, list)},
        json,
    )
    if answer["held_back"] and not json:
        print_table(
            ("held back by", "why"), [(one["rule"], one["detail"]) for one in answer["held_back"]], title=" "
        )
    if answer["signals"] and not json:
        rows = [
            (signal["meaning"], signal["share"] or None, signal["factor"]) for signal in answer["signals"]
        ]
        print_table(("signal", "share of the blend", "factor"), rows, title=" ")
    if answer["paths"] and (answer["signals"] or answer["source"] in (None, "simgraph")) and not json:
        paths = [(path["score"], " → ".join(path["users"]), path["act"]) for path in answer["paths"]]
        print_table(("score", "path to a sharer", "by"), paths, title=" ")


def print_feed(answer: dict[str, Any]) -> None:
    rows = [
        (
            *(item["post"], item["score"], item["source"]),
            [answer["names"].get(account, account) for account in item["because"]],
            _excerpt(": ".join(filter(None, (item.get("author"), item.get("text"))))),
        )
        for item in answer["items"]
    ]
    print_table(("post", "score", "source", "because", "text"), rows)


def _excerpt(text: str) -> str:
    return text if len(text) <= _LONGEST_EXCERPT else text[: _LONGEST_EXCERPT - 1] + "…"


def _print_accounts(answer: dict[str, Any], as_json: bool) -> None:
    if is_for_a_table(answer, as_json):
        print_table(
            ("user", "score", "name"),
            [(item["user"], item["score"], item["name"]) for item in answer["items"]],
        )
