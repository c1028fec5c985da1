"""Why an account is suggested: the plainest thing that is true of it and the user."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from simgraph.models.accounts.graph import Graph
from simgraph.network.arrays import Flags, Numbers

Kind = Literal["followed_by", "follows_you", "writes_about", "engaged", "same_follows", "popular", "related"]

MOST_NAMED = 3
# A subject describes an account that gives it at least this part of what it gives its main one.
_PROMINENT = 0.25
_MOST_FOLLOWEES = 2_000

_SENTENCES: dict[Kind, str] = {
    "followed_by": "followed by {accounts}",
    "follows_you": "follows you",
    "writes_about": "writes about {subjects}",
    "engaged": "you have retweeted or answered them",
    "same_follows": "also follows {accounts}",
    "popular": "popular here",
    "related": "followed by people like you",
}


class SuggestionReason(NamedTuple):
    kind: Kind
    accounts: Sequence[str] = ()
    subjects: Sequence[str] = ()

    def sentence(self, names: Mapping[str, str] | None = None) -> str:
        """Word the reason in English, showing accounts by their `names` where those are given."""
        accounts = ", ".join((names or {}).get(account, account) for account in self.accounts)
        return _SENTENCES[self.kind].format(accounts=accounts, subjects="; ".join(self.subjects))


class SuggestionReasons:
    """The reasons for one user's suggestions. They name no account that the filter bars."""

    def __init__(self, graph: Graph, user: int, may_hear_of: Callable[[Numbers], Flags]) -> None:
        self._graph, self._user, self._subjects = graph, user, graph.subjects.of(user)
        followees = graph.network.follows.keys(user)[:_MOST_FOLLOWEES]
        followees = followees[may_hear_of(followees)]
        # The best known are named first.
        self._followees = followees[np.argsort(-graph.ties.columns.sizes(followees), kind="stable")]
        is_bot = graph.network.follows.sizes(self._followees) > graph.bot_follows
        self._non_bot_followees = self._followees[~is_bot]

    def of(self, account: int, *, by_subject: bool, is_popular: bool) -> SuggestionReason:
        """Give the first kind of reason that holds. `by_subject` puts a common subject first."""
        follows, subjects = self._graph.network.follows, self._common_subjects(account)
        if by_subject and subjects:
            return SuggestionReason("writes_about", (), subjects)
        if named := self._named(
            self._non_bot_followees[self._graph.ties.columns.has(account, self._non_bot_followees)], account
        ):
            return SuggestionReason("followed_by", named, subjects)
        if follows.get(account, self._user) is not None:
            return SuggestionReason("follows_you", (), subjects)
        if self._graph.ties.rows.get(self._user, account):
            return SuggestionReason("engaged", (), subjects)
        if subjects:
            return SuggestionReason("writes_about", (), subjects)
        if len(common := self._followees[follows.has(account, self._followees)]):
            return SuggestionReason(
                "same_follows", tuple(self._graph.network.users.named(common[:MOST_NAMED]))
            )
        return SuggestionReason("popular" if is_popular else "related")

    def _named(self, tied: Numbers, account: int) -> tuple[str, ...]:
        """Name the first of `tied` who follow the account, since a tie may be a retweet alone."""
        network = self._graph.network
        return tuple(network.users.named(tied[~np.isnan(network.follows.column(tied, account))][:MOST_NAMED]))

    def _common_subjects(self, account: int) -> tuple[str, ...]:
        if not len(self._subjects.keys):
            return ()
        keys, values = self._graph.subjects.of(account)
        is_prominent = values >= _PROMINENT * values.max(initial=0)
        shared = np.where(is_prominent, values * self._subjects.at(keys), 0)
        best = np.argsort(-shared, kind="stable")[:2]
        return tuple(self._graph.subject_names[key] for key in keys[best[shared[best] > 0]].tolist())
