"""Queries on the live state, in the ids that users know."""

from collections.abc import Collection

import numpy as np
from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from simgraph.engine.filter import Filter
from simgraph.engine.pipeline import FeedRequest, Item, Pipeline
from simgraph.engine.state import State
from simgraph.errors import NotFoundError
from simgraph.models.feed.model import Feed, Ranker
from simgraph.models.posts import PostModel, Scored
from simgraph.models.registry import SERVED
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import NOBODY


@with_config(ConfigDict(json_schema_extra={"examples": [{"user": "u2", "score": 0.12}]}))
class Account(TypedDict):
    user: str
    score: float


class Engine:
    """The read side of a `State`: feeds, similar users and audiences."""

    def __init__(self, state: State, settings: FeedSettings | None = None) -> None:
        self.state, self.settings = state, settings or FeedSettings()
        self._pipelines: dict[str, Pipeline] = {}

    def pipeline(self, model: str) -> Pipeline:
        """Give the pipeline that serves a model, which is built at its first use."""
        if model not in self._pipelines:
            self._pipelines[model] = self.pipeline_for(SERVED[model](self.state.context))
        return self._pipelines[model]

    def pipeline_for(self, model: PostModel, **changes: object) -> Pipeline:
        """Serve a model that was built over this engine's state, with some settings changed."""
        settings = FeedSettings.model_validate(dict(self.settings) | changes) if changes else self.settings
        return Pipeline(self.state.context, model, settings)

    def use_ranker(self, ranker: Ranker | None) -> None:
        """Let `feed` use this ranker from the next request on, or the blend alone."""
        if ranker or "feed" in self._pipelines:
            feed = self.pipeline("feed").model
            assert isinstance(feed, Feed)
            feed.ranker = ranker

    def filter_for(self, user: int, languages: Collection[str] = (), groups: Collection[str] = ()) -> Filter:
        """Build the filter for a user, or NOBODY, with these languages and groups."""
        network, window = self.state.network, self.state.window
        return Filter(network, window, user, languages, groups, public_likes=self.settings.public_likes)

    def user_number(self, user: str, model: str | None = None) -> int:
        """Look a user up. An unknown one is NOBODY if the model serves those, and otherwise an error."""
        serves_cold_start = model is not None and self.pipeline(model).model.serves_cold_start
        number = self.state.network.find_user(user)
        if number is None and not serves_cold_start:
            raise NotFoundError.of("user", user)
        return NOBODY if number is None else number

    def post_number(self, post: str) -> int:
        number = self.state.network.find_post(post)
        if number is None:
            raise NotFoundError.of("post", post)
        return number

    def rank(self, post_filter: Filter, model: str, depth: int, explore: float = 0) -> Scored:
        """Rank the user's best `depth` posts by a model, as post numbers and scores."""
        return self.pipeline(model).rank(FeedRequest(post_filter, depth, explore))

    def page(self, post_filter: Filter, model: str, limit: int, explore: float = 0) -> list[Item]:
        """Give the user's best `limit` posts by a model, with their ids and reasons."""
        return self.pipeline(model).page(FeedRequest(post_filter, limit, explore))

    def similar(self, user: str, limit: int) -> list[Account]:
        """List the user's closest neighbours, among those who may be named."""
        post_filter = self.filter_for(self.user_number(user))
        neighbors, scores = self.state.scores.graph.similarities(post_filter.user)
        named = post_filter.may_hear_of(neighbors)
        return self._best_accounts(neighbors[named], scores[named], limit)

    def audience(self, post: str, limit: int, groups: Collection[str] = ()) -> list[Account]:
        """List the users with the highest scores for the post, among those who may be shown it."""
        number = self.post_number(post)
        anyone, the_post = self.filter_for(NOBODY, groups=groups), np.array([number], np.int32)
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
            if self.filter_for(user, groups=groups).may_see(the_post)[0]:
                chosen.append(user)
        return self._best_accounts(np.array(chosen, np.int32), scores[chosen], limit)

    def _best_accounts(self, users: Numbers, scores: Floats, limit: int) -> list[Account]:
        keys = (-scores.astype(np.float32)).tolist()
        rows = sorted(zip(keys, self.state.network.users.named(users), scores.tolist(), strict=True))
        return [{"user": user, "score": score} for _, user, score in rows[:limit]]
