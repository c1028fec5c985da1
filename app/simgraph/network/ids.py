"""The numbering of text ids, for use as array indexes."""

from collections.abc import Iterable, Iterator

import numpy as np

from simgraph.network.arrays import Numbers


class Ids:
    """Distinct ids, numbered from 0 in order of first mention. A released number has the empty id."""

    def __init__(self, ids: Iterable[str] = ()) -> None:
        self._ids = list(ids)
        self._numbers = dict(zip(self._ids, range(len(self._ids)), strict=True))
        self._released: list[int] = []
        self._free: list[int] = []

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, number: int) -> str:
        return self._ids[number]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def find(self, id_: str) -> int | None:
        return self._numbers.get(id_)

    def add(self, id_: str) -> int:
        """Give an id's number. A new id takes a free one, or else the next."""
        if (number := self._numbers.get(id_)) is None:
            if not self._free:
                self._free.append(len(self._ids))
                self._ids.append("")
            number = self._numbers[id_] = self._free.pop()
            self._ids[number] = id_
        return number

    def release(self, numbers: Numbers) -> None:
        """Forget these ids. Their numbers stay unused until `reuse`, since work under way may hold them."""
        for number in numbers.tolist():
            del self._numbers[self._ids[number]]
            self._ids[number] = ""
            self._released.append(number)

    def reuse(self) -> None:
        """Let new ids take the numbers that have been released."""
        self._free += self._released
        self._released = []

    def named(self, numbers: Numbers) -> list[str]:
        return [self._ids[number] for number in numbers.tolist()]

    def ranks(self) -> Numbers:
        """Give each id's place in code-point order."""
        ranks = np.empty(len(self._ids), np.int32)
        ranks[sorted(range(len(self._ids)), key=self._ids.__getitem__)] = np.arange(len(self._ids))
        return ranks
