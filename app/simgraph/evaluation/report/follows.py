"""The report of `evaluate follows`."""

from typing import Any

from simgraph.evaluation.report.document import Plot, Report, Table, number, with_interval
from simgraph.replay.follows import METRICS

_FORMS = {"top3": ".2f", "ndcg@10": ".3f", "recall@10": ".3f"}
_SUBJECTS = {
    "topics": "The -topics models read the topics of the users' posts.",
    "hashtags": "There are no topics, so the -topics models read hashtags.",
    None: "There are neither topics nor hashtags for the -topics models to read.",
}


def report_on_follows(result: dict[str, Any]) -> Report:
    models = result["models"]
    rows = [
        [name, *(with_interval(figures[m], figures["intervals"][m], _FORMS[m]) for m in METRICS)]
        for name, figures in models.items()
    ]
    caption = "top3 counts the right accounts among the first three. In brackets: 95% intervals over users."
    parts: list[Table | Plot] = [Table("Who to follow", ["model", *METRICS], rows, caption)]
    for metric in METRICS[:2]:
        series = {metric: [figures[metric] for figures in models.values()]}
        intervals = {metric: [figures["intervals"][metric] for figures in models.values()]}
        parts.append(Plot(metric, "model", metric, list(models), series, "bars", intervals=intervals))
    if "training" in result:
        parts.append(_validation(result["training"]))
    return Report("Who to follow", _notes(result), parts)


def _notes(result: dict[str, Any]) -> list[str]:
    data = result["data"]
    tested = "{tested_follows:,} follows of {tested_users:,} users".format(**data)
    return [
        "The models see {users:,} users and {follows:,} follows.".format(**data),
        f"{tested} are hidden from them, {result['settings']['hidden']:.0%} of each one's."
        if result["protocol"] == "paper"
        else f"The test has {tested}. Accounts that already follow a user are no candidates.",
        _SUBJECTS[data["subjects"]],
    ]


def _validation(training: dict[str, Any]) -> Table:
    rows = [[name, *(number(f[m], _FORMS[m]) for m in METRICS)] for name, f in training["models"].items()]
    caption = f"On follows hidden inside what the models see. Training chose {training['choice']}."
    return Table("How blend was chosen", ["candidate", *METRICS], rows, caption, is_detail=True)
