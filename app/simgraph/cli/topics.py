"""The commands that find topics, stories and bubbles."""

from typing import Annotated, Any

import typer

from simgraph.cli.options import HomeOption, JsonOption, opened
from simgraph.cli.output import is_for_a_table, print_result, print_table
from simgraph.cli.reports import SeedOption

app = typer.Typer()

ResolutionOption = Annotated[float, typer.Option(help="Higher gives more and smaller bubbles.")]
TopicWeightOption = Annotated[
    float, typer.Option(help="How much topics count against links; 0 ignores them.")
]


@app.command()
def topics(
    count: Annotated[
        int | None, typer.Option(min=1, help="How many topics. [default: 2 to 40, by the number of texts]")
    ] = None,
    seed: SeedOption = 0,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Learn topics from the posts' texts, and find the posts that tell the same story.

    From then on, new posts get their topic and story as they arrive, and a server repeats this run daily.
    """
    from simgraph.jobs.topics.learning import learn

    with opened(home_folder) as home:
        result = learn(home, count, seed)
    rows = [(topic["id"], topic["posts"], topic["terms"]) for topic in result["items"]]
    _show(result, ("topic", "posts", "key terms"), rows, json)


@app.command()
def bubbles(
    resolution: ResolutionOption = 1.0,
    topic_weight: TopicWeightOption = 0.25,
    seed: SeedOption = 0,
    home_folder: HomeOption = None,
    json: JsonOption = False,
) -> None:
    """Find the communities, and how much of each one's feed comes from inside it.

    Run `rebuild` and `topics` first. From then on, a server repeats this run daily.
    `evaluate explore` shows what leaving a bubble costs in hits.
    """
    from simgraph.config.settings import validated
    from simgraph.jobs.topics.bubbles import find_bubbles
    from simgraph.models.topics.bubbles import BubbleSettings

    settings = validated(
        BubbleSettings, {"resolution": resolution, "topic_weight": topic_weight, "seed": seed}
    )
    with opened(home_folder) as home:
        result = find_bubbles(home, settings)
    rows = [
        (
            item["id"],
            item["size"],
            item["inside"],
            item["name"],
            [member["name"] for member in item["members"]],
        )
        for item in result["items"]
    ]
    _show(result, ("bubble", "users", "feed from inside", "name", "members"), rows, json)


def _show(result: dict[str, Any], header: tuple[str, ...], rows: list[Any], as_json: bool) -> None:
    if is_for_a_table(result, as_json):
        print_table(header, rows)
        print()
        print_result({name: value for name, value in result.items() if not isinstance(value, list)}, False)
