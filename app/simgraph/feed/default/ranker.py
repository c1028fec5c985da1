"""Evaluates LightGBM's trees from their text, so that serving needs no LightGBM."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simgraph.compiled import kernel
from simgraph.errors import InvalidInputError
from simgraph.feed.default.features import Features
from simgraph.feed.default.signals import FEATURES
from simgraph.network.arrays import Floats, Numbers


class Ranker:
    """Its output is the logarithm of the factor by which a post's blend is to be multiplied."""

    def __init__(self, text: str, features: Sequence[str]) -> None:
        if unknown := [feature for feature in features if feature not in FEATURES]:
            raise InvalidInputError(
                f"The ranker reads {unknown[0]!r}, which this version lacks. Run `simadmin train` again."
            )
        self.text, self.features = text, list(features)
        trees = [tree for tree in _trees_in(text) if tree["split_feature"]]
        columns = np.array([FEATURES.index(feature) for feature in features], np.int32)
        self._starts = np.cumsum([0, *(len(tree["split_feature"]) for tree in trees)]).astype(np.int32)
        self._columns = columns[_joined(trees, "split_feature").astype(np.int32)]
        self._thresholds = _rounded_down(_joined(trees, "threshold"))
        self._left, self._right = (
            _joined(trees, f"{side}_child").astype(np.int32) for side in ("left", "right")
        )
        self._leaves, self._averages = _joined(trees, "leaf_value"), _joined(trees, "internal_value")

    def predict(self, features: Features) -> Floats:
        nodes = self._columns, self._thresholds, self._left, self._right
        return _predict(np.ascontiguousarray(features.T), self._starts, *nodes, self._leaves)

    def contributions(self, features: Features) -> Floats:
        """For one post: how far the splits on each feature moved the trees from their average output."""
        parts = np.zeros(len(features))
        for tree, start in enumerate(self._starts[:-1].tolist()):
            child = 0
            while child >= 0:
                node = start + child
                goes_left = features[self._columns[node]] <= self._thresholds[node]
                child = int(self._left[node] if goes_left else self._right[node])
                after = (
                    self._averages[start + child] if child >= 0 else self._leaves[start + tree - 1 - child]
                )
                parts[self._columns[node]] += after - self._averages[node]
        return parts


def _trees_in(text: str) -> list[dict[str, list[str]]]:
    blocks = text.partition("end of trees")[0].split("\nTree=")[1:]
    lines = ([line.partition("=") for line in block.splitlines()] for block in blocks)
    return [{key: value.split() for key, _, value in tree} for tree in lines]


def _joined(trees: list[dict[str, list[str]]], key: str) -> Floats:
    return np.array([float(value) for tree in trees for value in tree[key]])


def _rounded_down(thresholds: Floats) -> NDArray[np.float32]:
    """So that a single-precision feature falls on the same side as it does of the exact threshold."""
    near = thresholds.astype(np.float32)
    return np.where(near > thresholds, np.nextafter(near, np.float32(-np.inf)), near)


@kernel
def _predict(
    by_feature: Features,
    starts: Numbers,
    columns: Numbers,
    thresholds: NDArray[np.float32],
    left: Numbers,
    right: Numbers,
    leaves: Floats,
) -> Floats:
    """Visits every node once for all posts, with no branch, which the processor does many posts at a time.

    A node comes after its parent. Child c < 0 is leaf −1 − c, and a tree has one more leaf than nodes.
    """
    count = by_feature.shape[1]
    sums, at = np.zeros(count), np.zeros(count, np.int32)
    for tree in range(len(starts) - 1):
        for node in range(starts[tree], starts[tree + 1]):
            here, threshold, values = (
                np.int32(node - starts[tree]),
                thresholds[node],
                by_feature[columns[node]],
            )
            low, high = left[node], right[node]
            for i in range(count):
                child = low if values[i] <= threshold else high
                at[i] = child if at[i] == here else at[i]
        for i in range(count):
            sums[i] += leaves[starts[tree] + tree - 1 - at[i]]
            at[i] = 0
    return sums
