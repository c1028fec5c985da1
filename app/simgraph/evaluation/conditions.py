"""What a reader must know to trust a result: the data, the split, and what may leak."""

import numpy as np

from simgraph.errors import InvalidInputError
from simgraph.evaluation.trial import Json, ratio
from simgraph.network.network import UNDATED
from simgraph.replay.history import History
from simgraph.replay.replay import ReplaySettings


def conditions(history: History, settings: ReplaySettings, start: float | None = None) -> Json:
    network = history.network
    follow_times = network.follows.entries()[2]
    data: Json = {
        "users": len(network.users),
        "posts": len(network.posts),
        "shares": len(history.shares.times),
        "follows": len(follow_times),
        "undated_follows": int(np.count_nonzero(follow_times == UNDATED)),
        "outside_lifetime": _outside(history, -np.inf, settings.lifetime),
    }
    if start is not None:
        data["test_start"] = int(start)
        data["test_outside_lifetime"] = _outside(history, start, settings.lifetime)
    return {"settings": settings.model_dump(mode="json"), "data": data}


def require_cases(cases: int, history: History, settings: ReplaySettings) -> None:
    if not cases:
        raise InvalidInputError(
            f"None of the last of these {len(history.shares.times):,} shares can be tested. That takes a "
            f"share of another's post, seen earlier and under {settings.lifetime_hours:g} hours old; in the "
            "paper's protocol, one by a drawn user and of a post shared twice. Give more history or a "
            "longer lifetime."
        )


def _outside(history: History, start: float, lifetime: float) -> float | None:
    shares = history.between(start)
    return ratio(np.sum(history.ages(shares) >= lifetime), len(shares.times))
