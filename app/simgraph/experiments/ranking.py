"""One reader's ranking from page to page: that of a feed, of an experiment's arm, or of both arms mixed."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from simgraph.engine.engine import Engine, FeedOptions
from simgraph.engine.page_rules import pinned_now
from simgraph.engine.pipeline import FeedRequest, Item, Pipeline
from simgraph.errors import NotFoundError
from simgraph.experiments.design import Experiment, arm_of
from simgraph.experiments.team_draft import UNCONTESTED, Teams, team_draft
from simgraph.models.posts import Scored
from simgraph.network.arrays import Flags, Numbers
from simgraph.network.network import NOBODY


class Ranking(NamedTuple):
    """Ranked posts, with all that a later page needs to know of where they came from."""

    scored: Scored
    feeds: tuple[str, ...]  # one or, if it is interleaved, that of each arm
    model: str | None = None  # one that the request named
    start: int = 0  # how many posts earlier pages have shown
    experiment: str | None = None
    arm: int | None = None  # the reader's, in an A/B test
    teams: Teams | None = None  # of the posts, if it is interleaved

    def part(self, which: slice | Flags) -> Self:
        teams = None if self.teams is None else self.teams[which]
        return self._replace(scored=self.scored.part(which), teams=teams)

    def after(self, count: int) -> Self:
        """Give what is left once a page of so many posts has been shown."""
        return self.part(slice(count, None))._replace(start=self.start + count)


class RankingRequest:
    """One request for a page. An unknown user or feed raises NotFoundError, as it does in the engine."""

    def __init__(self, engine: Engine, user: str | None, options: FeedOptions) -> None:
        self._engine, self._user, self._options = engine, user, options
        self._requests: dict[str, tuple[Pipeline, FeedRequest]] = {}

    def first(self, limit: int, experiment: Experiment | None, rng: Generator) -> Ranking:
        """Rank the posts for a first page.

        Where an arm has nothing for the reader, as a timeline has for a newcomer, the feed that was asked for
        stands in. In an A/B test that page still counts for the reader's arm, or the arms would differ in who
        is in them.
        """
        feed, model, *_ = self._options
        if not (experiment and self._user):
            return Ranking(self._ranked(feed, limit), (feed,), model)
        self._request_to(feed)  # a reader whom this feed refuses is in neither arm
        if experiment.kind == "interleave":
            return self._interleaved(experiment, limit, rng) or self.first(limit, None, rng)
        arm = arm_of(experiment.name, self._user)
        scored = self._offered(experiment.arm_feeds[arm], limit)
        ranking = Ranking(scored, (experiment.arm_feeds[arm],)) if scored else self.first(limit, None, rng)
        return ranking._replace(experiment=experiment.name, arm=arm)

    def resumed(self, frozen: Ranking) -> Ranking:
        """Keep those of a cursor's posts that the feed which placed them still allows."""
        if frozen.teams is None:
            return frozen.part(self._request_to(frozen.feeds[0])[1].post_filter.may_see(frozen.scored.posts))
        self._share_strictest_filter(frozen.feeds)
        allowed = [
            self._request_to(feed)[1].post_filter.may_see(frozen.scored.posts) for feed in frozen.feeds
        ]
        return frozen.part(np.choose(frozen.teams % UNCONTESTED, allowed))

    def items(self, page: Ranking) -> list[Item]:
        """Give each post of a page its reason, from the feed that placed it."""
        if page.teams is None:
            return self._items(page.feeds[0], page.scored)
        arms = page.teams % UNCONTESTED
        by_arm = [
            iter(self._items(feed, page.scored.part(arms == arm))) for arm, feed in enumerate(page.feeds)
        ]
        return [next(by_arm[arm]) for arm in arms.tolist()]

    def ranker_version(self, page: Ranking) -> int | None:
        """Give the version of the trained ranker that had a part in a page, if one had."""
        return next(
            filter(None, (self._request_to(feed)[0].model.ranker_version for feed in page.feeds)), None
        )

    def _interleaved(self, experiment: Experiment, limit: int, rng: Generator) -> Ranking | None:
        try:
            self._share_strictest_filter(experiment.arm_feeds)
        except NotFoundError:
            return None
        control, treatment = (self._offered(feed, limit) for feed in experiment.arm_feeds)
        if not (control and treatment):
            return None
        coins = rng.random(self._engine.settings.depth) < 0.5
        both = np.concatenate((control.posts, treatment.posts))
        picks, teams = team_draft(control.posts, treatment.posts, coins, *self._author_cap(experiment, both))
        posts = both[picks]
        is_filler = np.concatenate([_fillers(control), _fillers(treatment)])[picks]
        # Two feeds' scores cannot be compared. And a model keeps the reasons only of its latest ranking.
        scored = Scored(posts, 1 / np.arange(1.0, len(posts) + 1), is_filler=is_filler)
        return Ranking(scored, experiment.arm_feeds, experiment=experiment.name, teams=teams)

    def _author_cap(self, experiment: Experiment, posts: Numbers) -> tuple[Numbers, int]:
        """Give the authors whose posts a mixed page limits, and the looser of its feeds' limits."""
        pipelines = [self._request_to(feed)[0] for feed in experiment.arm_feeds]
        authors = self._engine.state.network.author.take(posts)
        for context, _, settings in pipelines:
            if settings.pinned:
                authors[np.isin(posts, pinned_now(context, settings))] = NOBODY
        return authors, max(pipeline.most_per_author for pipeline in pipelines)

    def _share_strictest_filter(self, feeds: tuple[str, ...]) -> None:
        """Keep sensitive posts off a mixed page unless both feeds allow them."""
        requests = {feed: self._request_to(feed) for feed in feeds}
        if len({pipeline.settings.sensitive for pipeline, _ in requests.values()}) > 1:
            for feed, (pipeline, request) in requests.items():
                strict = request.post_filter.under(pipeline.settings.model_copy(update={"sensitive": False}))
                self._requests[feed] = pipeline, request._replace(post_filter=strict)

    def _offered(self, feed: str, limit: int) -> Scored | None:
        """Rank by an arm's feed, or give None if it has no post for the reader or does not know them."""
        try:
            scored = self._ranked(feed, limit)
        except NotFoundError:
            return None
        return scored if len(scored.posts) else None

    def _ranked(self, feed: str, limit: int) -> Scored:
        pipeline, request = self._request_to(feed)
        return pipeline.rank(request._replace(enough=limit))

    def _items(self, feed: str, scored: Scored) -> list[Item]:
        pipeline, request = self._request_to(feed)
        return pipeline.items(request.post_filter, scored)

    def _request_to(self, feed: str) -> tuple[Pipeline, FeedRequest]:
        if feed not in self._requests:
            self._requests[feed] = self._engine.request(self._user, self._options._replace(feed=feed))
        return self._requests[feed]


def _fillers(scored: Scored) -> Flags:
    return np.zeros(len(scored.posts), np.bool_) if scored.is_filler is None else scored.is_filler
