"""A report as one HTML file that runs no script and fetches nothing."""

from html import escape
from itertools import groupby

from simgraph import progress
from simgraph.evaluation.report.document import Plot, Report, Table
from simgraph.evaluation.report.plots import svg_of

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
