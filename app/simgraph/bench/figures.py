"""What a benchmark reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str
    target: str = ""
    met: bool | None = None
    baseline: str = ""
    baseline_value: float | None = None
    ratio: float | None = None


def at_most(work: str, value: float, unit: str, limit: float) -> Figure:
    return Figure(work, value, unit, f"≤ {limit:,g} {unit}", value <= limit)


def at_least(work: str, value: float, unit: str, least: float) -> Figure:
    return Figure(work, value, unit, f"≥ {least:,g} {unit}", value >= least)


def faster(work: str, value: float, unit: str, baseline: str, theirs: float, times: float) -> Figure:
    """A time in seconds, or any other unit as a rate, against a baseline's."""
    ratio = theirs / value if unit == "s" else value / theirs
    return Figure(work, value, unit, f"≥ {times:g}×", ratio >= times, baseline, theirs, ratio)


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
