"""Who has answered which post."""

import numpy as np

from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import NOBODY, NONE, Network
from simgraph.network.rows import Rows


class Replies:
    """The index of the replies that stand, by parent and by author. Its memory follows their number.

    `remove` a post before its parent, author or time changes, and `add` it afterwards.
    """

    def __init__(self, network: Network) -> None:
        self._network, (users, posts) = network, network.capacity
        replies = np.flatnonzero((network.parent != NONE) & ~network.deleted).astype(np.int32)
        self.to = Rows.of(posts, network.parent[replies], replies, network.at[replies])  # post → (reply, at)
        signed = replies[network.author[replies] != NOBODY]
        self.by = Rows.of(users, network.author[signed], signed, network.at[signed])  # user → (reply, at)

    def reserve(self, users: int, posts: int) -> None:
        self.by.reserve(users)
        self.to.reserve(posts)

    def answered_by(self, user: int) -> tuple[Numbers, Floats]:
        """Give the distinct posts that a user has answered, and the time of the first answer to each."""
        order = np.argsort(self.by.values(user))
        parents, first = np.unique(self._network.parent[self.by.keys(user)[order]], return_index=True)
        return parents, self.by.values(user)[order[first]]

    def add(self, post: int) -> None:
        network = self._network
        if (parent := int(network.parent[post])) != NONE:
            self.to.put(parent, post, network.at[post])
            if (author := int(network.author[post])) != NOBODY:
                self.by.put(author, post, network.at[post])
            self._note(post, parent)

    def remove(self, post: int) -> None:
        network = self._network
        if (parent := int(network.parent[post])) != NONE:
            self.to.remove(parent, post)
            self.by.remove(int(network.author[post]), post)  # NOBODY's row is empty
            self._note(post, parent)

    def erase(self, post: int) -> None:
        """Remove a deleted post. Its replies cease to be replies, as they do in the database."""
        for reply in [post, *self.to.keys(post).tolist()]:
            self.remove(reply)
            self._network.parent[reply] = NONE

    def _note(self, reply: int, parent: int) -> None:
        self._network.post_changes.add(reply)
        self._network.post_changes.add(parent)
