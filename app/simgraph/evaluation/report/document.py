"""A report, before it is given a form. All its text is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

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
    """By default: whole numbers and large ones with separators, the rest to three digits."""
    if value is None:
        return "–"
    if form is None:
        form = ",.0f" if isinstance(value, int) or abs(value) >= 100 else ".3g"
    return format(value, form)


def with_interval(value: float | None, interval: Sequence[float] | None, form: str = ".3f") -> str:
    bounds = f" ({interval[0]:{form}}, {interval[1]:{form}})" if interval else ""
    return number(value, form) + bounds
