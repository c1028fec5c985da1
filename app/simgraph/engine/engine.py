"""Answers questions about the live state, in the ids that users know."""

from collections.abc import Collection
from typing import TypedDict

import numpy as np

from simgraph.engine.filter import Filter
from simgraph.engine.ranking import Ranking, rank
from simgraph.engine.state import State
from simgraph.engine.variety import EXPLORED, exploring, one_of_each_story
from simgraph.errors import InvalidInputError, NotFoundError
from simgraph.models.posts import PostModel
from simgraph.models.registry import MODELS
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import NOBODY

FEED_DEPTH = 300

_DEEPEST = 4_000


class Item(TypedDict):
    post: str
    score: float
    source: str
    because: list[str]


class Account(TypedDict):
    user: str
    score: float


class Engine:
    def __init__(self, state: State, *, public_likes: bool = False) -> None:
        self.state, self._public_likes = state, public_likes
        self.models: dict[str, PostModel] = {}

    @staticmethod
    def check_model(name: str) -> None:
        if name not in MODELS:
            raise InvalidInputError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")

    def model(self, name: str) -> PostModel:
        if name not in self.models:
            self.check_model(name)
            self.models[name] = MODELS[name](self.state.context)
        return self.models[name]

    def reader(self, user: int, languages: Collection[str] = (), groups: Collection[str] = ()) -> Filter:
        network, window = self.state.network, self.state.window
        return Filter(network, window, user, languages, groups, public_likes=self._public_likes)

    def user_number(self, user: str, model: str | None = None) -> int:
        """NOBODY for an unknown user if the model serves those; otherwise an error."""
        serves_strangers = model is not None and self.model(model).serves_strangers
        number = self.state.network.find_user(user)
        if number is None and not serves_strangers:
            raise NotFoundError.of("user", user)
        return NOBODY if number is None else number

    def post_number(self, post: str) -> int:
        number = self.state.network.find_post(post)
        if number is None:
            raise NotFoundError.of("post", post)
        return number

    def rank(
        self, reader: Filter, model: str, depth: int, explore: float = 0, *, enough: int | None = None
    ) -> Ranking:
        """`feed` keeps one post of each story, and looks deeper if that leaves fewer than `enough`."""
        context, pool = self.state.context, max(depth, EXPLORED) if explore else depth
        while True:
            ranked = rank(context, reader, self.model(model).score(reader, pool), pool)
            varied = exploring(context, reader.user, ranked, explore)
            if model == "feed":
                varied = one_of_each_story(context, varied)
            if len(varied.posts) >= (enough or depth) or len(ranked.posts) < pool or pool >= _DEEPEST:
                return varied if pool == depth else varied.part(slice(depth))
            pool *= 4

    def items(self, reader: Filter, model: str, ranking: Ranking) -> list[Item]:
        network = self.state.network
        reasons = self.model(model).reasons(reader, ranking.posts)
        posts, name = network.posts.named(ranking.posts), network.users.__getitem__
        rows = zip(posts, ranking.scores.tolist(), reasons, strict=True)
        return [
            {"post": post, "score": score, "source": source, "because": list(map(name, accounts))}
            for post, score, (source, accounts) in rows
        ]

    def similar(self, user: str, limit: int) -> list[Account]:
        reader = self.reader(self.user_number(user))
        neighbors, scores = self.state.scores.graph.similarities(reader.user)
        named = reader.may_hear_of(neighbors)
        return self._best_accounts(neighbors[named], scores[named], limit)

    def audience(self, post: str, limit: int, groups: Collection[str] = ()) -> list[Account]:
        """The users with the highest scores for the post, among those who may be shown it."""
        number = self.post_number(post)
        anyone, the_post = self.reader(NOBODY, groups=groups), np.array([number], np.int32)
        if not anyone.may_see(the_post)[0]:
            return []
        scores = self.state.scores.of_post(number)
        scores[self.state.window.sharers.keys(number)] = 0
        users = np.flatnonzero(scores > 0).astype(np.int32)
        users = users[anyone.may_hear_of(users)]
        chosen: list[int] = []
        for user in users[np.argsort(-scores[users])].tolist():
            if len(chosen) >= limit and np.float32(scores[user]) < np.float32(scores[chosen[-1]]):
                break
            if self.reader(user, groups=groups).may_see(the_post)[0]:
                chosen.append(user)
        return self._best_accounts(np.array(chosen, np.int32), scores[chosen], limit)

    def _best_accounts(self, users: Numbers, scores: Floats, limit: int) -> list[Account]:
        keys = (-scores.astype(np.float32)).tolist()
        rows = sorted(zip(keys, self.state.network.users.named(users), scores.tolist(), strict=True))
        return [{"user": user, "score": score} for _, user, score in rows[:limit]]
