"""What the database must hold, worked out from the acknowledged events alone."""

from collections.abc import Collection
from typing import Any

import numpy as np

from simgraph.network.events import EVENT_TYPES, LINKS
from simgraph.network.network import NOBODY, UNDATED, Network

Batch = list[dict[str, Any]]
# (event type, user, post or other user) → time
Facts = dict[tuple[str, str, str], float]


def facts_of(network: Network) -> Facts:
    """Collect a network's links and authorships, each with its time."""
    facts: Facts = {}
    for link in LINKS:
        sources, targets, times = network.links[link].entries()
        names = (network.users if link.to == "user" else network.posts).named(targets)
        for user, target, time in zip(network.users.named(sources), names, times.tolist(), strict=True):
            facts[link.event, user, target] = time
    for post in np.flatnonzero(network.author != NOBODY).tolist():
        facts["post", network.users[network.author[post]], network.posts[post]] = float(network.at[post])
    return facts


class Ledger:
    """The imported facts and the acknowledged batches.

    Only one writer acts for a user, and erasures are final, so the order among writers does not matter.
    """

    def __init__(self, imported: Facts) -> None:
        self.imported = imported
        self.batches: dict[str, Batch] = {}  # by name, in the order of their acknowledgement

    def undo(self, names: Collection[str]) -> None:
        """Take these batches back as a restore does, which is all but their erasures."""
        for name in names:
            self.batches[name] = [
                one for one in self.batches[name] if EVENT_TYPES[one["type"]].action == "erase"
            ]

    def facts(self) -> Facts:
        """Work out what the database must hold, by applying the batches to the imported facts."""
        facts, erased = dict(self.imported), set()
        for event in (event for batch in self.batches.values() for event in batch):
            kind = EVENT_TYPES[event["type"]]
            user, other = event.get("user", ""), event.get("post") or event.get("target", "")
            if kind.action in ("publish", "link"):
                if facts.get((kind.name, user, other), UNDATED) == UNDATED:
                    facts[kind.name, user, other] = event["time"]
            elif kind.link:
                facts.pop((kind.link.event, user, other), None)
                if kind.implies:
                    facts.setdefault((kind.implies, user, other), event["time"])
            else:
                erased.add(user or other)  # no user here has the id of a post
        erased |= {post for kind, user, post in facts if kind == "post" and user in erased}
        return {fact: time for fact, time in facts.items() if erased.isdisjoint(fact[1:])}


def signature(name: str) -> tuple[str, str, str]:
    """Return the fact that only the batch of this name makes, which shows whether a backup holds it."""
    return "follow", name, "signed"
