"""Who has answered, or quoted, which post."""

from typing import Literal

import numpy as np

from simgraph.network.arrays import Numbers
from simgraph.network.network import NOBODY, NONE, Network
from simgraph.network.rows import Rows


class Responses:
    """The index of the replies, or of the quotes, that stand. Its memory follows their number.

    `remove` a post before its subject, author or time changes, and `add` it afterwards.
    """

    def __init__(self, network: Network, field: Literal["parent", "quoted"]) -> None:
        self._network, self._field, (users, posts) = network, field, network.capacity
        found = np.flatnonzero((self.subjects != NONE) & ~network.deleted).astype(np.int32)
        self.to = Rows.of(posts, self.subjects[found], found, network.at[found])  # post → (response, at)
        signed = found[network.author[found] != NOBODY]
        self.by = Rows.of(users, network.author[signed], signed, network.at[signed])  # user → (response, at)

    @property
    def subjects(self) -> Numbers:
        """The post that each post responds to, or NONE."""
        subjects: Numbers = getattr(self._network, self._field)
        return subjects

    def reserve(self, users: int, posts: int) -> None:
        self.by.reserve(users)
        self.to.reserve(posts)

    def add(self, post: int) -> None:
        network = self._network
        if (subject := int(self.subjects[post])) != NONE:
            self.to.put(subject, post, network.at[post])
            if (author := int(network.author[post])) != NOBODY:
                self.by.put(author, post, network.at[post])
            self._note(post, subject)

    def remove(self, post: int) -> None:
        if (subject := int(self.subjects[post])) != NONE:
            self.to.remove(subject, post)
            self.by.remove(int(self._network.author[post]), post)  # NOBODY's row is empty
            self._note(post, subject)

    def erase(self, post: int) -> None:
        """Remove a deleted post. Its responses become ordinary posts, as they do in the database."""
        for response in [post, *self.to.keys(post).tolist()]:
            self.remove(response)
            self.subjects[response] = NONE

    def _note(self, response: int, subject: int) -> None:
        self._network.post_changes.add(response)
        self._network.post_changes.add(subject)
