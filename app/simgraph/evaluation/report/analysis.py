"""The report of `analyze`."""

from collections.abc import Iterator

from simgraph.evaluation.analysis.homophily import FARTHEST_SHOWN
from simgraph.evaluation.report import document
from simgraph.evaluation.report.document import Plot, Report, Table, number
from simgraph.evaluation.trial import Json

_GRAPHS = {
    "follow_graph": ("The follow graph (Table 1)", "Shortest paths of follows (Figure 1)"),
    "simgraph": ("The similarity graph (Table 4)", "Shortest paths of similarity (Figure 5)"),
}
_COUNTS = {
    "shares_per_post": ("Shares of a post", " (Figure 2)", "shares", "posts"),
    "shares_per_user": ("Shares by a user", " (Figure 3)", "shares", "users"),
    "posts_per_user": ("Posts by a user", "", "posts", "users"),
}
_WHEN_ABSENT = {
    "follow_graph": "Without follows there are no paths of follows and no homophily.",
    "shares_per_user": "Without retweets or likes there are no lifetimes and no similarity.",
    "posts_per_user": "No post has a known author.",
}


def report_on_analysis(result: Json) -> Report:
    notes = [
        *document.notes_on_data(result),
        *(note for part, note in _WHEN_ABSENT.items() if not result[part]),
    ]
    parts: list[Table | Plot] = [*_tables(result), *_plots(result), document.settings_table(result)]
    if suggested := result["suggested"]:
        rows = [[name, str(about["value"])] for name, about in suggested.items()]
        why = " ".join(f"{name}: {about['why']}." for name, about in suggested.items())
        parts.append(Table("Settings that the data suggests", ["setting", "value"], rows, why))
    return Report("The network", [*notes, document.NUMBERING], parts)


def _tables(result: Json) -> Iterator[Table]:
    if result["follow_graph"]:
        yield _graph(result, "follow_graph")
    rows = [
        [title, *(number(found[key]) for key in ("mean", "median", "most")), f"{found['none']:.1%}"]
        for part, (title, *_) in _COUNTS.items()
        if (found := result[part])
    ]
    if rows:
        yield Table("Activity", ["", "mean", "median", "most", "with none"], rows)
    if result["lifetimes"]:
        yield _lifetimes(result["lifetimes"])
    if result["homophily"]:
        yield from _homophily(result["homophily"])
    if result["simgraph"]:
        yield _graph(result, "simgraph")


def _graph(result: Json, part: str) -> Table:
    graph = result[part]
    paths = graph["paths"]
    mark = " (sampled)" if paths["sampled"] else ""
    figures = {
        "users with an edge": graph["nodes"],
        "edges": graph["edges"],
        "mean degree": graph["mean_degree"],
        "highest out-degree": graph["most_out"],
        "highest in-degree": graph["most_in"],
        "mean similarity": graph.get("mean_similarity"),
        f"mean shortest path{mark}": paths["mean"],
        f"diameter{mark}": paths["diameter"],
    }
    rows = [[name, number(value)] for name, value in figures.items() if value is not None]
    caption = (
        f"Paths start from {paths['sources']:,} random users, so the diameter may be larger." if mark else ""
    )
    return Table(_GRAPHS[part][0], ["", "value"], rows, caption)


def _lifetimes(lives: Json) -> Table:
    rows = [
        ["dead within an hour", f"{lives['dead_within_an_hour']:.1%}"],
        ["dead within 72 hours", f"{lives['dead_within_72_hours']:.1%}"],
        ["median, hours", number(lives["median_hours"])],
        ["90th percentile, hours", number(lives["p90_hours"])],
    ]
    caption = "From publication to the last share; posts still spreading at the end are cut short."
    if lives["from_first_share"]:
        caption += (
            f" {lives['from_first_share']:,} have no publication time, and count from their first share."
        )
    return Table(f"Lifetimes of {lives['posts']:,} shared posts", ["", "value"], rows, caption)


def _homophily(found: Json) -> Iterator[Table]:
    which = "a sample of" if found["sampled"] else "all"
    caption = f"From {which} {found['users']:,} users with {found['least_shares']} or more shares."
    rows = [
        [
            str(row["distance"] or "no path"),
            number(row["pairs"]),
            f"{row['part']:.1%}",
            number(row["similarity"]),
        ]
        for row in found["by_distance"]
    ]
    columns = ["hops", "similar pairs", "part", "mean similarity"]
    yield Table("Similarity by distance (Table 2)", columns, rows, caption)
    rows = [
        [str(row["rank"]), number(row["mean_distance"], ".2f"), *(f"{part:.1%}" for part in row["parts"])]
        for row in found["by_rank"]
    ]
    columns = ["rank", "mean hops", *(f"at {hops}" for hops in range(1, FARTHEST_SHOWN + 1))]
    yield Table("Distance of the most similar users (Table 3)", columns, rows, caption)


def _plots(result: Json) -> Iterator[Plot]:
    yield from _paths(result, "follow_graph")
    for part, (title, figure, x_label, y_label) in _COUNTS.items():
        if found := result[part]:
            yield Plot(title + figure, x_label, y_label, found["classes"], {"": found["counts"]}, "bars", "y")
    if lives := result["lifetimes"]:
        yield Plot(
            "Lifetimes (Figure 4)",
            "hours",
            "part of the posts dead",
            lives["hours"],
            {"": lives["dead"]},
            log="x",
        )
    yield from _paths(result, "simgraph")


def _paths(result: Json, part: str) -> Iterator[Plot]:
    if result[part]:
        paths = result[part]["paths"]
        label = "pairs of users, sampled" if paths["sampled"] else "pairs of users"
        yield Plot(_GRAPHS[part][1], "hops", label, paths["lengths"], {"": paths["pairs"]}, log="y")
