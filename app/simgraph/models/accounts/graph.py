"""Everything that the models read: who is tied to whom, and who writes about what."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from simgraph.models.accounts.profiles import Entries, Facts, Profiles, Subjects
from simgraph.models.accounts.sparse import NOTHING, Sparse
from simgraph.models.accounts.vetting import Vetting
from simgraph.models.accounts.votes import Links, Votes, is_evidence, links_of_people
from simgraph.models.trust.trust import Trust
from simgraph.network.network import Network, Stale
from simgraph.network.window import Window

BOT_FOLLOWS = 300

# A user's own ties, and the subjects that describe a user, are cut to the strongest so many.
_MOST_TIES, _MOST_SUBJECTS = 500, 100


class Graph:
    """The users' ties and subjects. `ties` leaves out the suspended, and bots, who follow over `bot_follows`.

    Making one reads only `links`, from `links_of_people`, so any thread may. `stale` has watched the
    network's follows since before they were copied, and `catch_up` applies what it has seen.
    """

    def __init__(
        self,
        network: Network,
        window: Window,
        facts: Facts,
        bot_follows: int,
        links: Iterable[Links],
        stale: Stale,
        trust: Trust,
    ) -> None:
        self.vetting = Vetting(network, window, trust)
        self.network, self.window, self.facts, self.bot_follows = network, window, facts, bot_follows
        self._stale, count = stale, network.capacity[0]
        self._votes = Votes(facts, count)
        self.ties = Profiles(list(map(self._votes.ties, links)), count, count)
        # Hashtags stand in for topics where there are no texts.
        subjects = facts.topics if len(facts.topics.entries.users) else facts.hashtags
        self.subjects = Profiles([_strongest(subjects)], count, len(subjects.names))
        self.subject_names = subjects.names
        self._fitted: dict[object, Any] = {}

    @classmethod
    def of(
        cls,
        network: Network,
        window: Window,
        facts: Facts,
        bot_follows: int = BOT_FOLLOWS,
        trust: Trust | None = None,
    ) -> Graph:
        """Build the graph of a network on this thread, and watch its follows from now on.

        Without a `trust` that someone keeps current, trust stays as it is when first read.
        """
        links, stale = links_of_people(network, bot_follows), network.follow_changes.watch()
        return cls(
            network, window, facts, bot_follows, links, stale, trust or Trust(network, window.lifetime)
        )

    def fitted[Model](self, make: Callable[[Graph], Model]) -> Model:
        """Give the model that `make` builds, which is fitted once for all who use it."""
        if make not in self._fitted:
            self._fitted[make] = make(self)
        model: Model = self._fitted[make]
        return model

    def ties_of(self, user: int) -> Sparse:
        """Give a user's strongest ties. A bot has them too: it is no evidence, but gets suggestions."""
        if is_evidence(self.network, np.array([user], np.int32), self.bot_follows)[0]:
            return self.ties.of(user).best(_MOST_TIES)
        return self._current_ties(user).best(_MOST_TIES)

    def catch_up(self, enough: Callable[[], bool] = lambda: False) -> bool:
        """Apply the network's changes of follows. Return False if `enough()` stopped it first."""
        count = self.network.capacity[0]
        self._votes.reserve(count)
        self.ties.reserve(count, count)
        self.subjects.reserve(count)
        while self._stale.numbers:
            self._renew(self._stale.numbers.pop())
            if enough():
                return False
        return True

    def _renew(self, user: int) -> None:
        if self.network.erased[user]:
            self.subjects.replace(user, NOTHING)
            self.ties.drop_key(user)
            # With one follow fewer, an account may have ceased to be a bot.
            at_the_cap = np.flatnonzero(self.network.follows.sizes() == self.bot_follows)
            self._stale.numbers.update(at_the_cap.tolist())
        counts = is_evidence(self.network, np.array([user], np.int32), self.bot_follows)[0]
        self.ties.replace(user, self._current_ties(user) if counts else NOTHING)

    def _current_ties(self, user: int) -> Sparse:
        _, others, strengths = self._votes.ties(Links.read(self.network, np.array([user], np.int32)))
        return Sparse(others, strengths).where(~self.network.erased[others])


def _strongest(subjects: Subjects) -> Entries:
    entries = subjects.entries.summed()
    order = np.lexsort((-entries.values, entries.users))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(entries.users, entries.users)
    return entries.where((places < _MOST_SUBJECTS) & (entries.values > 0))
