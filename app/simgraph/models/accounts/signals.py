"""The blend's candidates, and all that is known about each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.accounts.factors import Als, ContactsAls, Svd
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.knn import NEIGHBORS, Knn, degrees, followers_of
from simgraph.models.accounts.model import AccountModel, QueryUser
from simgraph.models.accounts.profiles import Profiles
from simgraph.models.accounts.sparse import Sparse, total
from simgraph.models.trees import Features
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays

# "out_in" counts the paths user → x ← account, and so on. A "rare" path counts less the busier x is.
_PATHS = ("out_out", "out_in", "in_out", "in_in")
_SPREADS = (
    *_PATHS,
    *(f"rare_{path}" for path in _PATHS),
    *("friends_out", "similar", "knn", "knn_near", "knn_in", "knn_follows", "knn_items"),
)
FACTORS: dict[str, Callable[[Graph], AccountModel]] = {"als": Als, "als_contacts": ContactsAls, "svd": Svd}
_SHARES = (*_SPREADS, *FACTORS, "subjects")  # each is divided by its largest value among the candidates
FEATURES = (
    *_SHARES,
    *(f"{path}_count" for path in _PATHS),
    *("als_score", "als_contacts_score", "cosine", "jaccard", "followers_cosine", "subjects_cosine"),
    *("out_out_lift", "in_out_lift", "knn_lift", "knn_follows_lift", "followed_share"),
    *("own_tie", "tied_to_user", "followers", "ties", "balance", "returns", "by_follows", "is_active"),
    *("user_ties", "user_followers", "user_returns", "user_returned"),
    "mix",
)

# The fixed blend, which also picks the candidates.
MIX = {
    "knn": 0.6,
    "knn_near": 0.4,
    "knn_items": 0.6,
    "rare_out_out": 0.7,
    "similar": 0.3,
    "als": 2.5,
    "als_contacts": 1.0,
    "subjects": 0.05,
}
_OWN_TIE, _TIED_TO_USER = 1.0, 0.5
CANDIDATES = 200

_BUDGET = 15_000
_SAMPLED_TIES = 20


class AccountShortlist(NamedTuple):
    """One user's candidate accounts, with their features."""

    accounts: Numbers
    features: Features  # (accounts, FEATURES)

    @property
    def mix(self) -> Floats:
        return self.features[:, -1].astype(np.float64)


class Signals:
    """The blend's retriever, which finds candidates and computes their features."""

    def __init__(self, graph: Graph, *, with_factors: bool) -> None:
        self._graph, self._knn = graph, Knn(graph)
        self.factors = {name: graph.fitted(make) for name, make in FACTORS.items() if with_factors}

    def shortlist(self, query_user: QueryUser) -> AccountShortlist:
        """Pick the best CANDIDATES by the fixed mix, and compute their FEATURES."""
        followers = followers_of(self._graph.ties, query_user.user)
        vectors = self._vectors(query_user, followers)
        leaders = [
            _scaled(query_user.best(vectors[n], CANDIDATES), weight)
            for n, weight in MIX.items()
            if n in vectors
        ]
        direct = query_user.ties.ones().times(_OWN_TIE), followers.ones().times(_TIED_TO_USER)
        accounts, mix = query_user.best(total(*leaders, *direct), CANDIDATES)
        found = {name: vector.at(accounts) for name, vector in vectors.items()}
        found |= {name: np.zeros(len(accounts)) for name in FACTORS if name not in found}
        columns = {name: found[name] / max(found[name].max(initial=0), 1e-12) for name in _SHARES}
        columns |= self._of_pairs(query_user, followers, accounts, found) | self._of_accounts(accounts)
        features = np.empty((len(FEATURES), len(accounts)), np.float32)
        values = columns | _of_user(query_user, followers) | {"mix": mix}
        for place, name in enumerate(FEATURES):
            features[place] = values[name]
        return AccountShortlist(accounts, features.T)

    def _vectors(self, query_user: QueryUser, followers: Sparse) -> dict[str, Sparse]:
        ties, own, user = self._graph.ties, query_user.ties, query_user.user
        vectors = {name: model.score(query_user, CANDIDATES) for name, model in self.factors.items()}
        for first, contacts in (("out", own), ("in", followers)):
            for second, hop, rows in (("out", ties.forward, ties.rows), ("in", ties.back, ties.columns)):
                vectors[f"{first}_{second}"] = hop(contacts, _BUDGET)
                rare = contacts.times(1 / np.sqrt(rows.sizes(contacts.keys) + 1))
                vectors[f"rare_{first}_{second}"] = hop(rare, _BUDGET)
        similar, alike = self._knn.similar(query_user), vectors["rare_out_in"].without(user)
        neighbors = similar.best(NEIGHBORS)
        followers_alike = alike.times(1 / ties.norms[alike.keys]).best(NEIGHBORS)
        many_alike = alike.times(alike.values / (ties.sums[alike.keys] + 10)).best(3 * NEIGHBORS)
        subjects = self._graph.subjects
        same = subjects.back(subjects.of(user), _BUDGET)
        return vectors | {
            "friends_out": ties.forward(own.where(followers.at(own.keys) > 0), _BUDGET),
            "similar": similar,
            "knn": ties.forward(neighbors, _BUDGET),
            "knn_near": ties.forward(neighbors.best(NEIGHBORS // 6), _BUDGET),
            "knn_in": ties.back(neighbors, _BUDGET),
            "knn_follows": ties.forward(followers_alike, _BUDGET),
            "knn_items": ties.forward(many_alike, _BUDGET),
            "subjects": same.times(1 / subjects.norms[same.keys]),
        }

    def _of_pairs(
        self, query_user: QueryUser, followers: Sparse, accounts: Numbers, found: dict[str, Floats]
    ) -> dict[str, Floats]:
        ties, own = self._graph.ties, query_user.ties
        theirs, common = ties.columns.sizes(accounts) + 1.0, found["out_in"]
        return {
            **{f"{path}_count": found[path] for path in _PATHS},
            **{f"{name}_lift": found[name] / theirs for name in ("out_out", "in_out")},
            **{
                f"{n}_lift": found[n] / theirs / max(found[n].max(initial=0), 1e-12)
                for n in ("knn", "knn_follows")
            },
            **{f"{name}_score": found[name] for name in ("als", "als_contacts")},
            "cosine": common / (np.linalg.norm(own.values) * ties.norms[accounts] + 1),
            "jaccard": common / np.maximum(own.values.sum() + ties.sums[accounts] - common, 1),
            "followers_cosine": found["in_in"] / np.sqrt(theirs * (len(followers.keys) + 1)),
            "subjects_cosine": _cosines(self._graph.subjects, query_user.user, accounts),
            "followed_share": found["out_out"] / (len(own.keys) + 1),
            "own_tie": own.at(accounts),
            "tied_to_user": np.nan_to_num(ties.rows.column(accounts, query_user.user)),
        }

    def _of_accounts(self, accounts: Numbers) -> dict[str, Floats]:
        ties, window = self._graph.ties, self._graph.window
        return {
            "followers": ties.columns.sizes(accounts).astype(np.float64),
            "ties": ties.rows.sizes(accounts).astype(np.float64),
            "balance": (ties.columns.sizes(accounts) + 1) / (degrees(ties, accounts) + 2),
            "returns": _share_linking_back(accounts, ties.rows.arrays, ties.rows.arrays),
            "by_follows": _share_linking_back(
                accounts, ties.columns.arrays, self._graph.network.follows.arrays
            ),
            "is_active": np.sign(window.written.sizes(accounts) + window.shared.sizes(accounts)),
        }


def _of_user(query_user: QueryUser, followers: Sparse) -> dict[str, float]:
    ties, friends = len(query_user.ties.keys), int(np.count_nonzero(followers.at(query_user.ties.keys)))
    return {
        "user_ties": ties,
        "user_followers": len(followers.keys),
        "user_returns": (friends + 0.5) / (len(followers.keys) + 1),
        "user_returned": (friends + 0.5) / (ties + 1),
    }


def _scaled(vector: Sparse, largest: float) -> Sparse:
    return vector.times(largest / max(vector.values.max(initial=0), 1e-12))


def _cosines(profiles: Profiles, user: int, accounts: Numbers) -> Floats:
    own, (_, keys, values) = profiles.of(user), profiles.rows.entries(accounts)
    places = np.repeat(np.arange(len(accounts)), profiles.rows.sizes(accounts))
    products = np.bincount(places, own.at(keys) * values, len(accounts))
    return np.asarray(products / np.maximum(profiles.norms[user] * profiles.norms[accounts], 1e-12))


@kernel
def _share_linking_back(accounts: Numbers, contacts: RowArrays, links: RowArrays) -> Floats:
    """Estimate from a sample the share of each account's contacts with one of `links` to it.

    The result is (accounts,). `contacts` and `links` have a row for each user.
    """
    spans, keys, _ = contacts
    shares = np.empty(len(accounts))
    for i, account in enumerate(accounts):
        start, end, tried, returned = spans[account, START], spans[account, END], 0, 0
        for j in range(start, end, (end - start) // _SAMPLED_TIES + 1):
            tried, returned = tried + 1, returned + (place_of(links[0], links[1], keys[j], account) >= 0)
        shares[i] = (returned + 0.5) / (tried + 1)
    return shares
