"""The whole analysis. A part that the data cannot give is None."""

import math

import numpy as np

from simgraph.evaluation.analysis.homophily import TOP, homophily, path_lengths
from simgraph.evaluation.settings import AnalysisSettings
from simgraph.evaluation.trial import Json, conditions
from simgraph.network.arrays import Flags, Longs, Numbers
from simgraph.network.network import NOBODY
from simgraph.network.rows import Rows
from simgraph.replay.history import History
from simgraph.replay.replay import similar_users

# The paper measures homophily among users with "a defined number" of shares.
_ENOUGH_SHARES = 5


def analyze(history: History, settings: AnalysisSettings) -> Json:
    """Measure a network's graphs, activity, lifetimes and homophily, and suggest settings."""
    network = history.network
    users, posts, has_shares = len(network.users), len(network.posts), bool(len(history.shares.times))
    activity = np.bincount(history.shares.users, minlength=users)
    authors = network.author[network.author != NOBODY]
    result = {
        "follow_graph": _graph(history, network.follows, settings, "Measuring paths of follows"),
        "shares_per_post": distribution(history.popularity[:posts]) if has_shares else None,
        "shares_per_user": distribution(activity) if has_shares else None,
        "posts_per_user": distribution(np.bincount(authors, minlength=users)) if len(authors) else None,
        "lifetimes": lifetimes(history),
        "homophily": None,
        "simgraph": _similarity_graph(history, settings) if has_shares else None,
    }
    if result["follow_graph"] and has_shares:
        least = _ENOUGH_SHARES if activity.max() >= _ENOUGH_SHARES else 1
        drawn = _draw(history, activity >= least, settings)
        if found := homophily(history, drawn):
            sampled = bool(len(drawn) < np.count_nonzero(activity >= least))
            result["homophily"] = {"sampled": sampled, "least_shares": least, **found}
    return {**conditions(history, settings), **result, "suggested": _suggestions(result)}


def _draw(history: History, eligible: Flags, settings: AnalysisSettings) -> Numbers:
    users = np.flatnonzero(eligible).astype(np.int32)
    in_order = users[np.argsort(history.user_ranks[users])]
    return np.random.default_rng(settings.seed).permutation(in_order)[: settings.sample]


def _graph(history: History, links: Rows, settings: AnalysisSettings, description: str) -> Json | None:
    sources, targets, _ = links.entries()
    if not len(sources):
        return None
    out, into = links.sizes(), np.bincount(targets, minlength=links.count)
    nodes = int(np.count_nonzero(out + into))
    return {
        "nodes": nodes,
        "edges": len(sources),
        "mean_degree": len(sources) / nodes,
        "most_out": int(out.max()),
        "most_in": int(into.max()),
        "paths": path_lengths(links, _draw(history, out > 0, settings), description),
    }


def _similarity_graph(history: History, settings: AnalysisSettings) -> Json | None:
    similar = similar_users(history.network, settings.similarity)
    graph = _graph(history, similar, settings, "Measuring paths of similarity")
    return graph and {**graph, "mean_similarity": float(similar.entries()[2].mean())}


def _suggestions(result: Json) -> Json:
    suggested = {}
    if lives := result["lifetimes"]:
        why = "90% of the shared posts get no share after this"
        if lives["p90_hours"] > lives["span_hours"] / 2:
            why += f"; with only {lives['span_hours']:,.0f} hours of shares, that is a rough guide"
        suggested["lifetime_hours"] = {"value": math.floor(lives["p90_hours"]) + 1, "why": why}
    if found := result["homophily"]:
        near = found["top_within_two_hops"]
        why = f"{near:.0%} of each user's {TOP} most similar are within two hops of follows"
        suggested["candidates"] = {"value": "follows" if near >= 0.5 else "cosharers", "why": why}
    elif result["shares_per_user"] and not result["follow_graph"]:
        suggested["candidates"] = {"value": "cosharers", "why": "there are no follows"}
    return suggested


_HOURS = (1 / 60, 1 / 6, 0.5, 1, 2, 4, 8, 12, 24, 48, 72, 168, 336, 720, 2160, 8760)


def distribution(counts: Longs) -> Json:
    """Summarise counts, with a histogram whose classes double: 0, 1, 2–3, 4–7 and so on."""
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
    """Summarise how long shared posts live, from publication to the last share.

    A post without a publication time counts from its first share to a later one.
    """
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
