"""A report as one HTML file that runs no script and fetches nothing."""

import io
from html import escape
from itertools import groupby
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simgraph import progress
from simgraph.evaluation.report.document import Plot, Report, Table

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 70rem;
       margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.05rem; margin: 2rem 0 .4rem }
section { overflow-x: auto }
section p { color: #57606a; margin: .4rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #d8dee4; white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: 0 2rem }
figure { margin: 0 }
svg { width: 100%; height: auto }
</style>
"""


def html_of(report: Report) -> str:
    title, notes = escape(report.title), "".join(f"<li>{escape(note)}</li>" for note in report.notes)
    pieces = [_HEAD, f"<title>{title}</title>\n<h1>{title}</h1>\n<ul>{notes}</ul>"]
    with progress.task("Drawing the report", len(report.parts)) as advance:
        for are_plots, parts in groupby(report.parts, key=lambda part: isinstance(part, Plot)):
            pieces.append('<div class="plots">' if are_plots else "<div>")
            for part in parts:
                pieces.append(_figure(part) if isinstance(part, Plot) else _table(part))
                advance(1)
            pieces.append("</div>")
    return "\n".join([*pieces, "</html>\n"])


def _figure(plot: Plot) -> str:
    return f"<figure><h2>{escape(plot.title)}</h2>{svg_of(plot)}</figure>"


def _table(table: Table) -> str:
    head = "".join(f'<th scope="col">{escape(column)}</th>' for column in table.columns)
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in table.rows)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    caption = f"<p>{escape(table.caption)}</p>" if table.caption else ""
    return f"<section><h2>{escape(table.title)}</h2><table><tr>{head}</tr>{body}</table>{caption}</section>"


# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#B8AE1F", "#000000")
_MARKERS = "os^Dv<>Ph"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "simgraph",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


def svg_of(plot: Plot) -> str:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(5.4, 3.5), layout="constrained")
        axes = figure.subplots()
        handles = [_draw(axes, plot, place, name) for place, name in enumerate(plot.series)]
        _label(axes, plot)
        if len(handles) > 1:
            legend = figure.legend(
                handles, list(plot.series), loc="outside upper center", ncols=4, frameon=False
            )
            for text in legend.get_texts():
                text.set_parse_math(False)  # a model's name may hold dollar signs
        drawing = io.StringIO()
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + drawing.getvalue().partition("<svg")[2]


def _draw(axes: Axes, plot: Plot, place: int, name: str) -> Any:
    values, colour = np.array(plot.series[name], np.float64), _COLOURS[place % len(_COLOURS)]
    if plot.kind == "lines":
        marker = _MARKERS[place % len(_MARKERS)]
        return axes.plot(plot.x, values, color=colour, marker=marker, markersize=3.5, linewidth=1.3)[0]
    width = 0.8 / len(plot.series)
    centres = np.arange(len(plot.x)) - 0.4 + (place + 0.5) * width
    for centre, interval in zip(centres, plot.intervals.get(name, ()), strict=False):
        if interval:
            axes.plot([centre, centre], interval, color="#222222", linewidth=1)
    return axes.bar(centres, values, width, color=colour)


def _label(axes: Axes, plot: Plot) -> None:
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    axes.grid(axis="y", color="#e4e4e4")
    if plot.kind == "bars":
        crowded = sum(len(str(label)) + 2 for label in plot.x) > 70
        slant: Any = {"rotation": 40, "ha": "right"} if crowded else {}
        axes.set_xticks(range(len(plot.x)), [str(label) for label in plot.x], **slant)
    elif all(isinstance(x, int) for x in plot.x):
        axes.locator_params(axis="x", integer=True)
    if "x" in plot.log:
        axes.set_xscale("log")
    if "y" in plot.log and any(any(values) for values in plot.series.values()):
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
