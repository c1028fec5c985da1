"""The memory of a stream's latest deletions."""

import math
from collections.abc import Hashable

_REMEMBERED_DELETIONS = 100_000  # and as many before them: 20 MB, and some hours of the network


class Deletions:
    """The latest deletions, for a creation that comes after its own: overtaken, or fetched before it."""

    def __init__(self) -> None:
        self._times: tuple[dict[int, float], dict[int, float]] = {}, {}

    def note(self, record: Hashable, micros: int, *, was_held: bool) -> None:
        """Note a deletion. If its record was not held, that is yet to come, whatever time it will have."""
        if len(self._times[0]) >= _REMEMBERED_DELETIONS:
            self._times = {}, self._times[0]
        self._times[0][hash(record)] = micros if was_held else self._time_of(record) or math.inf

    def cancels(self, record: Hashable, micros: int) -> bool:
        """Tell whether a creation at this time has been deleted already."""
        return micros < self._time_of(record)

    def _time_of(self, record: Hashable) -> float:
        return self._times[0].get(key := hash(record)) or self._times[1].get(key, 0)
