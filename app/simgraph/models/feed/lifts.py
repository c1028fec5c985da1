"""Tells which signals lifted a post, and which held it down."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from simgraph.models.feed import signals
from simgraph.models.feed.ranker import Ranker
from simgraph.models.trees import Features
from simgraph.network.arrays import Floats

_ADJUSTMENTS = {
    "show_less": "you asked to see less of its author",
    "new_accounts": "only new accounts share it",
    "repeated_author": "its author has better posts on your page",
}
_LEAST_SHARE, _LEAST_CHANGE = 0.001, 0.05


class Lift(TypedDict):
    """`share` is the signal's part of the blend; `factor` is what the score was multiplied by for it."""

    signal: str
    meaning: str
    share: float
    factor: float


def lifts_of(
    features: Features, weights: Floats, ranker: Ranker | None, adjustments: Mapping[str, Floats]
) -> list[Lift]:
    """For one post's row of features, leaving out what made no difference."""
    parts = np.zeros(len(signals.FEATURES))
    parts[: len(weights)] = features[0, : len(weights)] * weights
    learned = ranker.contributions(features[0]) if ranker else np.zeros_like(parts)
    starts = [signals.column_of(signal) for signal in signals.SIGNALS]
    shares, factors = np.add.reduceat(parts / parts.sum(), starts), np.exp(np.add.reduceat(learned, starts))
    lifts = [
        Lift(signal=signal.name, meaning=signal.meaning, share=share, factor=factor)
        for signal, share, factor in zip(signals.SIGNALS, shares.tolist(), factors.tolist(), strict=True)
    ]
    for name, factor in adjustments.items():
        lifts.append(Lift(signal=name, meaning=_ADJUSTMENTS[name], share=0.0, factor=float(factor[0])))
    felt = [
        lift for lift in lifts if lift["share"] >= _LEAST_SHARE or abs(lift["factor"] - 1) >= _LEAST_CHANGE
    ]
    return sorted(felt, key=lambda lift: (-lift["share"], -lift["factor"]))
