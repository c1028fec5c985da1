"""Queries on the live state, in the ids that users know."""

from collections.abc import Collection, Mapping
from typing import Annotated, NamedTuple, TypedDict

import numpy as np
from pydantic import ConfigDict, Field, with_config

from simgraph.engine.filter import Filter
from simgraph.engine.pipeline import FeedRequest, Item, Pipeline
from simgraph.engine.state import State
from simgraph.errors import NotFoundError
from simgraph.models.feed.model import Feed, Ranker
from simgraph.models.named_feed import BUILT_IN_FEEDS, DEFAULT_FEED, NamedFeed, StoredFeed, no_such_feed
from simgraph.models.posts import PostModel, Reason, Scored
from simgraph.models.registry import SERVED, TRENDS
from simgraph.models.related import Related
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import NOBODY
from simgraph.network.terms import hashtag_term


@with_config(ConfigDict(json_schema_extra={"examples": [{"user": "u2", "score": 0.12}]}))
class Account(TypedDict):
    user: str
    score: float


class FeedOptions(NamedTuple):
    """What a request for a user's feed may choose."""

    feed: str = DEFAULT_FEED
    model: str | None = None  # another than the feed's takes only the feed's settings of the filter
    languages: Collection[str] = ()
    groups: Collection[str] = ()
    explore: float | None = None  # by default the feed's
    hashtag: str | None = None
    topic: int | None = None
    exclude: Collection[str] = ()


class Ranked(TypedDict):
    items: list[Item]
    left_out: Annotated[dict[str, str], Field(description="Why, by post: unknown, or a rule of the filter.")]


class Engine:
    """The read side of a `State`: feeds, similar users and audiences."""

    def __init__(self, state: State, settings: FeedSettings | None = None) -> None:
        self.state, self.settings = state, settings or FeedSettings()
        self._pipelines: dict[str, Pipeline] = {}
        self._related = Related(state.context)
        self.use_feeds(BUILT_IN_FEEDS)

    def use_feeds(self, feeds: Mapping[str, StoredFeed]) -> None:
        """Serve these named feeds from the next request on."""
        self.feeds = feeds
        self._for_ordering: dict[tuple[str, str | None], Pipeline] = {}
        self._of_feeds: dict[tuple[str, str | None], Pipeline] = {}

    def pipeline_of(self, feed: str, model: str | None = None) -> Pipeline:
        """Give the pipeline that serves a named feed, or another model under that feed's filter."""
        if (feed, model) not in self._of_feeds:
            if feed not in self.feeds:
                raise no_such_feed(feed)
            self._of_feeds[feed, model] = self._shaped_by(self.feeds[feed].feed, model)
        return self._of_feeds[feed, model]

    def request(self, user: str | None, options: FeedOptions) -> tuple[Pipeline, FeedRequest]:
        """Give the pipeline and the request for a user's whole ranking. None is a logged-out reader."""
        return self._request_to(self.pipeline_of(options.feed, options.model), user, options)

    def preview(self, feed: NamedFeed, user: str, limit: int, groups: Collection[str]) -> list[Item]:
        """Give a user's first page under settings that need not be stored."""
        pipeline, request = self._request_to(self._shaped_by(feed, None), user, FeedOptions(groups=groups))
        return pipeline.items(
            request.post_filter, pipeline.rank(request._replace(enough=limit)).part(slice(limit))
        )

    def order(self, user: str, posts: Collection[str], options: FeedOptions) -> Ranked:
        """Filter and order a site's own candidates. No rule drops one that passes the filter."""
        if (key := (options.feed, options.model)) not in self._for_ordering:
            served, whole = (
                self.pipeline_of(*key),
                {"replies": True, "one_per_story": False, "trial_share": 0},
            )
            self._for_ordering[key] = served._replace(settings=served.settings.model_copy(update=whole))
        pipeline, known = self._for_ordering[key], np.unique(self.state.network.known_posts(posts))
        post_filter = self.filter_of(user, pipeline, options, known)
        ranking, is_allowed = (
            pipeline.rank(FeedRequest(post_filter, len(known) + 1)),
            post_filter.may_see(known),
        )
        unscored = np.setdiff1d(known[is_allowed], ranking.posts)  # by a published model
        newest = Scored(unscored, np.zeros(len(unscored)), lambda some: [Reason("fresh", []) for _ in some])
        newest = newest.part(np.argsort(-self.state.network.at[unscored], kind="stable"))
        left_out = {post: "unknown" for post in posts if self.state.network.find_post(post) is None}
        for post in known[~is_allowed].tolist():
            left_out[self.state.network.posts[post]] = str(post_filter.why_not(post))
        return {
            "items": pipeline.items(post_filter, ranking) + pipeline.items(post_filter, newest),
            "left_out": left_out,
        }

    def related(
        self,
        post: str,
        user: str | None,
        limit: int,
        options: FeedOptions,
        old_retweeters: Collection[str] = (),
    ) -> list[Item]:
        """List the live posts most like one. A post that the user may not read counts as unknown."""
        pipeline, number = self.pipeline_of(options.feed, TRENDS), self.post_number(post)
        if not (post_filter := self.filter_of(user, pipeline, options)).may_read(number):
            raise NotFoundError.of("post", post)
        known = [user for user in map(self.state.network.find_user, old_retweeters) if user is not None]
        alike = pipeline._replace(
            model=self._related.to(number, pipeline.settings, np.array(known, np.int32))
        )
        return alike.page(FeedRequest(post_filter, limit))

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

    def filter_of(
        self, user: str | None, pipeline: Pipeline, options: FeedOptions, only: Numbers | None = None
    ) -> Filter:
        """Build a request's filter, under the settings of its pipeline."""
        network, window = self.state.network, self.state.window
        number = self.user_number(user, or_nobody=pipeline.model.serves_cold_start) if user else NOBODY
        asked = options.languages, options.groups, pipeline.settings
        return Filter(
            network, window, number, *asked, only=only, excluded=network.known_posts(options.exclude)
        )

    def filter_for(self, user: int, languages: Collection[str] = (), groups: Collection[str] = ()) -> Filter:
        """Build the filter for a user, or NOBODY, with these languages and groups."""
        network, window = self.state.network, self.state.window
        return Filter(network, window, user, languages, groups, self.settings)

    def user_number(self, user: str, *, or_nobody: bool = False) -> int:
        """Look a user up. An unknown one is an error or, with `or_nobody`, NOBODY."""
        number = self.state.network.find_user(user)
        if number is None and not or_nobody:
            raise NotFoundError.of("user", user)
        return NOBODY if number is None else number

    def is_past(self, post: str) -> bool:
        """Tell whether a post is known, and so old that its shares have left memory."""
        network = self.state.network
        return (number := network.find_post(post)) is not None and bool(
            network.at[number] <= network.past.horizon
        )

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
        if anyone.why_not(number) not in (None, "followers_only", "undiscoverable"):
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

    def _shaped_by(self, feed: NamedFeed, model: str | None) -> Pipeline:
        settings = feed.settings(self.settings, filter_only=model not in (None, feed.model))
        return self.pipeline(model or feed.model)._replace(settings=settings)

    def _request_to(
        self, pipeline: Pipeline, user: str | None, options: FeedOptions
    ) -> tuple[Pipeline, FeedRequest]:
        post_filter = self.filter_of(user, pipeline, options, self._on_subject(options))
        explore = pipeline.settings.explore if options.explore is None else options.explore
        return pipeline, FeedRequest(post_filter, pipeline.settings.depth, explore)

    def _on_subject(self, options: FeedOptions) -> Numbers | None:
        """List the live posts with the hashtag and the topic that were asked for, if either was."""
        window = self.state.window
        posts = None if options.hashtag is None else window.terms.posts_with(hashtag_term(options.hashtag))
        if options.topic is not None:
            posts = window.live_posts() if posts is None else posts
            posts = posts[self.state.network.topic[posts] == options.topic]
        return posts

    def _best_accounts(self, users: Numbers, scores: Floats, limit: int) -> list[Account]:
        keys = (-scores.astype(np.float32)).tolist()
        rows = sorted(zip(keys, self.state.network.users.named(users), scores.tolist(), strict=True))
        return [{"user": user, "score": score} for _, user, score in rows[:limit]]
