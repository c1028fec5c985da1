"""How often, and for how long, posts are shared: the paper's Figures 2 to 4."""

import numpy as np

from simgraph.evaluation.trial import Json
from simgraph.network.arrays import Longs
from simgraph.replay.history import History

_HOURS = (1 / 60, 1 / 6, 0.5, 1, 2, 4, 8, 12, 24, 48, 72, 168, 336, 720, 2160, 8760)


def distribution(counts: Longs) -> Json:
    """In classes that double: 0, 1, 2–3, 4–7 and so on."""
    sizes = np.bincount(np.frexp(counts)[1])
    labels = [str(n) if n < 2 else f"{2 ** (n - 1):,}–{2**n - 1:,}" for n in range(len(sizes))]
    return {
        "mean": float(counts.mean()),
        "median": float(np.median(counts)),
        "most": int(counts.max()),
        "none": float(np.mean(counts == 0)),
        "classes": labels,
        "counts": sizes.tolist(),
    }


def lifetimes(history: History) -> Json | None:
    """From publication to the last share. Without a publication time, from the first share to a later one."""
    network, shares = history.network, history.shares
    last = np.full(len(network.at), -np.inf)
    np.maximum.at(last, shares.posts, shares.times)
    measured = history.popularity >= np.where(network.is_published, 1, 2)
    if not measured.any():
        return None
    hours = np.sort(last[measured] - history.known[measured]) / 3600
    marks = _HOURS[: np.searchsorted(_HOURS, hours[-1]) + 1]
    return {
        "posts": len(hours),
        "from_first_share": int(np.count_nonzero(measured & ~network.is_published)),
        "span_hours": float(shares.times[-1] - shares.times[0]) / 3600,
        "median_hours": float(np.median(hours)),
        "p90_hours": float(np.quantile(hours, 0.9, method="inverted_cdf")),
        "dead_within_an_hour": float(np.mean(hours <= 1)),
        "dead_within_72_hours": float(np.mean(hours <= 72)),
        "hours": list(marks),
        "dead": (np.searchsorted(hours, marks, side="right") / len(hours)).tolist(),
    }
