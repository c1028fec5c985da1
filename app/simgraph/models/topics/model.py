"""The model that gives a text its topic."""

import base64
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray

from simgraph.network.arrays import Numbers
from simgraph.network.network import NONE
from simgraph.network.terms import checksums_of

_TERMS_A_NAME = 3


@dataclass(frozen=True)
class TopicModel:
    """The weight of each term in each topic. Terms are checksums, so it holds no word of any text."""

    checksums: NDArray[np.uint32]  # sorted
    weights: NDArray[np.float32]  # (terms, topics)
    ids: Numbers  # (topics,)

    def topic_of(self, terms: Collection[str]) -> int:
        """Give the id of the topic that fits the terms best, or NONE if it knows none of them."""
        if not len(self.checksums):
            return NONE
        sought = checksums_of(terms)
        rows = self.checksums.searchsorted(sought).clip(max=len(self.checksums) - 1)
        fits = self.weights[rows[self.checksums[rows] == sought]].sum(axis=0)
        return int(self.ids[fits.argmax()]) if fits.any() else NONE

    def topics_of(self, texts: Iterable[Collection[str]]) -> Numbers:
        return np.fromiter(map(self.topic_of, texts), np.int32)

    def to_text(self) -> str:
        arrays = {"checksums": self.checksums.astype("<u4"), "weights": self.weights.astype("<f4")}
        packed = {name: base64.b64encode(zlib.compress(a.tobytes())).decode() for name, a in arrays.items()}
        return orjson.dumps({"topics": len(self.ids), "ids": self.ids.tolist(), **packed}).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        stored = orjson.loads(text)
        checksums, weights = (zlib.decompress(base64.b64decode(stored[n])) for n in ("checksums", "weights"))
        known = np.frombuffer(checksums, "<u4")
        ids = np.array(stored.get("ids", range(stored["topics"])), np.int32)  # release 0.2.0 stored none
        return cls(known, np.frombuffer(weights, "<f4").reshape(len(known), len(ids)), ids)


def name_from(key_terms: list[str]) -> str:
    return ", ".join(key_terms[:_TERMS_A_NAME])
