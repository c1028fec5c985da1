"""Draws a plot as SVG."""

import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simgraph.evaluation.report.document import Plot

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
