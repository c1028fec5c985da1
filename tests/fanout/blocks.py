"""Work for the fan-out's tests, in a module that workers can import."""

import os
import signal
from collections import Counter

import numpy as np

from served import eventually

_arrivals = Counter()


class Squares:
    """Counts how often it reaches each process. Its first block ends after one of another process."""

    def __init__(self, folder):
        self.folder, self.table = folder, np.arange(100_000) ** 2

    def __setstate__(self, state):
        vars(self).update(state)
        _arrivals[self.folder] += 1

    def look_up(self, number):
        if number:
            (self.folder / str(os.getpid())).touch()
        else:
            eventually(lambda: {mark.name for mark in self.folder.iterdir()} - {str(os.getpid())})
        return int(self.table[number]), os.getpid(), _arrivals[self.folder]


def die_once(mark):
    """The first worker to get here is killed."""
    try:
        mark.touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


def doubled_but_fatal_once(mark, number):
    if number == 10:
        die_once(mark)
    return 2 * number


def fatal_half_way(mark, work, middle, numbered):
    place, block = numbered
    if place == middle:
        die_once(mark)
    return work(block)
