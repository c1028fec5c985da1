"""The reports on stories and on exploring."""

from simgraph.evaluation.bands import BANDS
from simgraph.evaluation.report.document import Plot, Report, Table, notes_on_data, number, with_interval
from simgraph.evaluation.trial import Json

_ITEMS = ("posts", "stories")
_TITLES = {
    "simgraph": "simgraph, with stories in the similarity",
    "feed": "feed, untrained, with stories in the similarity",
    "page": "feed, untrained, with one post of a story on a page",
}


def report_on_stories(summary: Json) -> Report:
    note = (
        f"{summary['in_stories']:,} of {summary['texts']:,} posts with a text fall into "
        f"{summary['stories']:,} stories of two or more. {summary['queries']:,} shares are asked about."
    )
    hits = [_hits_by_band(summary, name) for name in _TITLES]
    return Report("Stories", [*notes_on_data(summary), note], [_neighbors(summary), *hits, _bars(summary)])


def report_on_exploring(summary: Json) -> Report:
    levels = summary["levels"]
    feed = "trained" if summary["trained"] else "untrained"
    note = (
        f"{len(summary['bubbles'])} bubbles, the largest of {summary['bubbles'][0]:,} users. "
        f"The {feed} feed is asked about {summary['queries']:,} shares."
    )
    rows = [
        (
            *(number(level[name], ".2f") for name in ("explore", "outside", "bubbles_a_page")),
            with_interval(level["hit@10"], level["intervals"]["hit@10"]),
            _difference(level, "hit@10"),
        )
        for level in levels
    ]
    columns = ("explore", "from outside", "bubbles a page", "hit@10", "difference")
    table = Table("As explore rises", columns, rows, "A page is 10 posts. In brackets, 95% intervals.")
    outside = [level["outside"] or 0.0 for level in levels]
    hits = {metric: [level[metric] for level in levels] for metric in ("hit@1", "hit@10", "hit@30")}
    both = {"hit@10": hits["hit@10"], "from other bubbles": outside}
    plots = [
        Plot(
            "Hits against diversity", "part of the first 10 posts from other bubbles", "hits", outside, hits
        ),
        Plot("Both as explore rises", "explore", "part", [level["explore"] for level in levels], both),
    ]
    return Report("Exploring", [*notes_on_data(summary), note], [table, *plots])


def _neighbors(summary: Json) -> Table:
    rows = [
        (
            f"{band} ({summary['bands'][band]['shares']})",
            number(summary["graphs"]["posts"][band]["users"]),
            *(
                number(summary["graphs"][item][band][figure])
                for figure in ("with_neighbors", "mean_neighbors")
                for item in _ITEMS
            ),
        )
        for band in BANDS
    ]
    columns = ("band (shares)", "users", "with neighbours", "by stories", "mean neighbours", "by stories")
    return Table("Neighbours", columns, rows)


def _hits_by_band(summary: Json, name: str) -> Table:
    plain, merged = (summary["models"][name][item] for item in _ITEMS)
    parts = [("all", summary["queries"], plain, merged)]
    parts += [
        (band, summary["bands"][band]["queries"], plain["bands"][band], merged["bands"][band])
        for band in plain["bands"]
    ]
    rows = [
        (
            *(band, number(queries), number(before["hit@10"], ".3f"), number(after["hit@10"], ".3f")),
            *(_difference(after, metric) for metric in ("hit@10", "mrr")),
        )
        for band, queries, before, after in parts
    ]
    return Table(_TITLES[name], ("band", "queries", "hit@10", "by stories", "difference", "in MRR"), rows)


def _bars(summary: Json) -> Plot:
    bands = {item: summary["models"]["simgraph"][item]["bands"] for item in _ITEMS}
    series = {item: [figures["hit@10"] for figures in own.values()] for item, own in bands.items()}
    return Plot("simgraph by activity", "band", "hit@10", list(bands["posts"]), series, "bars")


def _difference(figures: Json, metric: str) -> str:
    difference = figures["difference"][metric]
    return with_interval(difference["mean"], difference["interval"], "+.3f")
