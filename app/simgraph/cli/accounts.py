"""The commands that suggest accounts, and that try the models which do."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from simgraph.choices import AccountModelName
from simgraph.cli import evaluate
from simgraph.cli.options import HomeOption, JsonOption, LimitOption, UserArgument, listed, opened
from simgraph.cli.output import is_for_a_table, print_table
from simgraph.cli.reports import DataOption, ReportOption, SeedOption, show

app = typer.Typer()

_MODELS = ", ".join(get_args(AccountModelName))
_COLUMNS = ("user", "score", "name", "reason")


@app.command()
def who_to_follow(
    user: UserArgument,
    model: Annotated[str, typer.Option(help=f"One of {_MODELS}.")] = "blend",
    limit: LimitOption = 10,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """List accounts that a user may want to follow, each with a reason."""
    from simgraph.jobs.accounts.suggesting import who_to_follow

    with opened(home_folder) as home:
        answer = who_to_follow(home, user, model, limit)
    if is_for_a_table(answer, json):
        print_table(_COLUMNS, [[item[column] for column in _COLUMNS] for item in answer["items"]])


@evaluate.app.command()
def follows(
    data: DataOption = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Later follows to test on, in place of hiding some.")
    ] = None,
    models: Annotated[
        str | None, typer.Option(help=f"Some of {_MODELS}, blend-untrained, with commas. [default: all]")
    ] = None,
    users: Annotated[int, typer.Option(min=1, help="How many users have follows hidden.")] = 500,
    hidden: Annotated[float, typer.Option(help="Which share of their follows.")] = 0.3,
    min_follows: Annotated[int, typer.Option(min=2, help="The fewest follows that those users have.")] = 10,
    bot_follows: Annotated[
        int | None, typer.Option(min=1, help="Accounts that follow more are no evidence. [default: 300]")
    ] = None,
    seed: SeedOption = 0,
    report: ReportOption = None,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Compare who-to-follow models on follows that they have not seen."""
    from simgraph.jobs.accounts.evaluation import evaluate_follows_in

    settings = {"users": users, "hidden": hidden, "min_follows": min_follows, "bot_follows": bot_follows}
    with opened(home_folder) as home:
        names = None if models is None else listed(models)
        outcome = evaluate_follows_in(home, data or None, test, models=names, seed=seed, **settings)
    show(outcome, report, json)
