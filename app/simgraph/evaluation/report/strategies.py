"""The report of `evaluate strategies`."""

from simgraph.evaluation.daily import HEADLINE
from simgraph.evaluation.report import document
from simgraph.evaluation.report.document import Plot, Report, Table, number
from simgraph.evaluation.report.posts import K_LABEL
from simgraph.evaluation.trial import Json

_COLUMNS = ["hits", "hit@10", "edges", "build, s", "propagate, s"]


def report_on_strategies(result: Json) -> Report:
    method = (
        "The graph was built at 90% of the shares and updated at 95%; simgraph was tried on the rest. "
        f"Hits are the paper's, with {HEADLINE} a day, out of {result['test_shares']:,} shares. hit@10 is "
        f"that of the next share, over {result['queries']:,} queries, with its 95% interval."
    )
    parts = _comparison(
        "Update strategies (the paper's Figure 16)", "strategy", result["strategies"], result["k"]
    )
    for name, runs in result["sweeps"].items():
        parts += _comparison(
            f"Sweep of {name}", name, {f"{run['value']:g}": run for run in runs}, result["k"]
        )
    return Report(
        "Update strategies and settings",
        [method, *document.notes_on_data(result)],
        [*parts, document.settings_table(result)],
    )


def _comparison(title: str, label: str, runs: Json, limits: list[int]) -> list[Table | Plot]:
    rows = [
        [
            name,
            number(run["hits"]),
            document.with_interval(run["hit@10"], run["intervals"]["hit@10"]),
            number(run["edges"]),
            *(number(run[cost], ".2f") for cost in ("build_seconds", "propagation_seconds")),
        ]
        for name, run in runs.items()
    ]
    costs = {cost: [run[f"{cost}_seconds"] for run in runs.values()] for cost in ("build", "propagation")}
    return [
        Table(title, [label, *_COLUMNS], rows),
        Plot(
            f"Hits by {label}",
            K_LABEL,
            "hits",
            limits,
            {name: run["by_k"]["hits"] for name, run in runs.items()},
        ),
        Plot(f"Cost by {label}", label, "seconds", list(runs), costs, "bars"),
    ]
