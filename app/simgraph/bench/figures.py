"""What a benchmark reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One measurement, with its target and its baseline where it has them."""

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
    """Make a figure that must be `times` as fast as a baseline. Any unit but "s" is a rate."""
    ratio = theirs / value if unit == "s" else value / theirs
    return Figure(work, value, unit, f"≥ {times:g}×", ratio >= times, baseline, theirs, ratio)


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
