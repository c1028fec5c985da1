"""The numbering of text ids, for use as array indexes."""

from collections.abc import Iterable, Iterator

import numpy as np

from simgraph.network.arrays import Numbers


class Ids:
    """Distinct ids, numbered from 0 in order of first mention."""

    def __init__(self, ids: Iterable[str] = ()) -> None:
        self._ids = list(ids)
        self._numbers = dict(zip(self._ids, range(len(self._ids)), strict=True))

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, number: int) -> str:
        return self._ids[number]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def find(self, id_: str) -> int | None:
        return self._numbers.get(id_)

    def add(self, id_: str) -> int:
        """Give an id's number, which is the next one if the id is new."""
        number = self._numbers.setdefault(id_, len(self._ids))
        if number == len(self._ids):
            self._ids.append(id_)
        return number

    def named(self, numbers: Numbers) -> list[str]:
        return [self._ids[number] for number in numbers.tolist()]

    def ranks(self) -> Numbers:
        """Give each id's place in code-point order."""
        ranks = np.empty(len(self._ids), np.int32)
        ranks[sorted(range(len(self._ids)), key=self._ids.__getitem__)] = np.arange(len(self._ids))
        return ranks
