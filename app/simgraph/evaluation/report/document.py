"""A report before it is given a form, and what every report says of its data. All its text is plain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from simgraph.evaluation.trial import Json

Values = Sequence[float | None]


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    is_detail: bool = False  # left out of a terminal


@dataclass(frozen=True)
class Plot:
    """Lines over numbers, or groups of bars over labels."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[float] | Sequence[str]
    series: Mapping[str, Values]
    kind: Literal["lines", "bars"] = "lines"
    log: Literal["", "x", "y", "xy"] = ""
    intervals: Mapping[str, Sequence[Sequence[float] | None]] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    title: str
    notes: Sequence[str]
    parts: Sequence[Table | Plot]


def number(value: float | None, form: str | None = None) -> str:
    """Format a number, or None as a dash.

    By default, whole numbers and large ones get separators, and the rest three digits.
    """
    if value is None:
        return "–"
    if form is None:
        form = ",.0f" if isinstance(value, int) or abs(value) >= 100 else ".3g"
    return format(value, form)


def with_interval(value: float | None, interval: Sequence[float] | None, form: str = ".3f") -> str:
    bounds = f" ({interval[0]:{form}}, {interval[1]:{form}})" if interval else ""
    return number(value, form) + bounds


NUMBERING = "Tables and figures are numbered as in the SimGraph paper (EDBT 2018)."


def notes_on_data(result: Json) -> list[str]:
    """Describe the size of the data, and what limits a test on it."""
    data, hours = result["data"], result["settings"]["lifetime_hours"]
    notes = ["{users:,} users, {posts:,} posts, {shares:,} shares and {follows:,} follows.".format(**data)]
    if data["shares"]:
        notes.append(
            f"{data['outside_lifetime']:.1%} of the shares came after the lifetime of {hours:g} hours."
        )
    if "test_start" in data:
        start = datetime.fromtimestamp(data["test_start"], UTC)
        notes.append(
            f"The test starts at {start:%Y-%m-%d %H:%M} UTC. {data['test_outside_lifetime']:.1%} of its "
            "shares came after the lifetime, so no model could recommend them."
        )
        notes.append(_note_on_follows(data))
    return notes


def _note_on_follows(data: Json) -> str:
    if not data["follows"]:
        return "There are no follows, so bayes and following have nothing to recommend."
    if not data["undated_follows"]:
        return "Every follow is dated, and counts from its time."
    return (
        f"{data['undated_follows']:,} follows are undated and count from the start. Some may have been made "
        "later, so they may leak the future to the models that read follows."
    )


def settings_table(result: Json) -> Table:
    flat: Json = {}
    for name, value in result["settings"].items():
        flat |= value if name in ("similarity", "propagation") else {name: value}
    shown = {name: value for name, value in flat.items() if name not in ("models", "sweeps")}
    return Table("Settings", ["setting", "value"], [[n, str(v)] for n, v in shown.items()], is_detail=True)
