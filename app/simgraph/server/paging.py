"""The pages that a server gives: each gets an id, takes part in any experiment on its feed, and is logged."""

from collections.abc import Collection
from typing import Annotated, Any, NotRequired, TypedDict

import numpy as np
from pydantic import Field

from simgraph.engine.engine import FeedOptions, Ranked
from simgraph.engine.pipeline import Item, Page
from simgraph.experiments.design import ARMS, Arm, Experiment
from simgraph.experiments.pages import (
    LoggedPage,
    Route,
    author_keys,
    coded,
    credited_arm,
    new_request,
    post_keys,
)
from simgraph.experiments.ranking import Ranking, RankingRequest
from simgraph.experiments.team_draft import team_draft
from simgraph.models.registry import TRENDS
from simgraph.network.arrays import NO_NUMBERS, Numbers
from simgraph.server.cursors import from_cursor, to_cursor
from simgraph.server.follower import Follower
from simgraph.server.page_log import PageLog

_Request = Annotated[str, Field(description="This page's id. Send it with the reader's events on its posts.")]


class Participation(TypedDict):
    name: str
    arms: Annotated[list[Arm | None], Field(description="The arm that each item counts for, if either.")]


class ServedPage(Page):
    request: _Request
    experiment: NotRequired[Participation]


class ServedItems(TypedDict):
    items: list[Item]
    request: _Request


class ServedRanking(Ranked):
    request: _Request


class Paging:
    """The server's answers that hold posts. One for no reader is not logged, since no act can follow it."""

    def __init__(self, follower: Follower, log: PageLog) -> None:
        self._follower, self._log, self._rng = follower, log, np.random.default_rng()
        # So that no request waits for the kernel.
        team_draft(NO_NUMBERS, NO_NUMBERS, np.zeros(0, np.bool_), NO_NUMBERS, 10)

    def page(
        self,
        user: str | None,
        limit: int,
        cursor: str | None,
        options: FeedOptions,
        *,
        is_preview: bool = False,
    ) -> ServedPage:
        """Give a page and the next cursor. The first freezes a ranking, whose rest later ones filter."""
        engine, secret = self._follower.engine, self._follower.secret
        if cursor:
            frozen = from_cursor(secret, user or "", cursor, engine.state.window)
            asked = RankingRequest(engine, user, options._replace(model=frozen.model))
            ranking = asked.resumed(frozen)
        else:
            asked = RankingRequest(engine, user, options)
            ranking = asked.first(limit, None if is_preview else self._experiment_on(options), self._rng)
        shown, rest = ranking.part(slice(limit)), ranking.after(limit)
        page: ServedPage = {
            "items": asked.items(shown),
            "cursor": to_cursor(secret, user or "", rest, engine.state.window)
            if len(rest.scored.posts)
            else None,
            "caught_up": ranking.scored.is_all_filler,
            "request": self._new_request(),
        }
        if shown.experiment:
            page["experiment"] = {"name": shown.experiment, "arms": _arms_of(shown)}
        if user and self._log.is_on and not is_preview:
            teams = None if shown.teams is None else shown.teams.tolist()
            self._record(
                *("recommendations", user, page, shown.scored.posts, " ".join(shown.feeds)),
                start=shown.start,
                model=shown.model,
                ranker=asked.ranker_version(shown),
                experiment=shown.experiment,
                arm=shown.arm,
                teams=teams,
            )
        return page

    def trending(self, limit: int, options: FeedOptions) -> ServedItems:
        pipeline, request = self._follower.engine.request(None, options._replace(model=TRENDS))
        return {"items": pipeline.page(request._replace(depth=limit)), "request": self._new_request()}

    def order(self, user: str, posts: Collection[str], options: FeedOptions) -> ServedRanking:
        engine = self._follower.engine
        page: ServedRanking = {**engine.order(user, posts, options), "request": self._new_request()}
        if self._log.is_on:
            ranker = engine.pipeline_of(options.feed).model.ranker_version
            self._record("rank", user, page, self._numbers(page["items"]), options.feed, ranker=ranker)
        return page

    def related(
        self, post: str, user: str | None, limit: int, options: FeedOptions, old_retweeters: Collection[str]
    ) -> ServedItems:
        items = self._follower.engine.related(post, user, limit, options, old_retweeters)
        page: ServedItems = {"items": items, "request": self._new_request()}
        if user and self._log.is_on:
            self._record("similar", user, page, self._numbers(items), options.feed)
        return page

    def _experiment_on(self, options: FeedOptions) -> Experiment | None:
        """Find the experiment that a request is in. One for a model or a subject is in none."""
        is_plain = options.model is None and options.hashtag is None and options.topic is None
        return self._follower.experiments.get(options.feed) if is_plain and self._log.is_on else None

    def _new_request(self) -> str:
        return new_request(self._follower.clock.now())

    def _numbers(self, items: list[Item]) -> Numbers:
        return self._follower.engine.state.network.known_posts(item["post"] for item in items)

    def _record(
        self, route: Route, user: str, page: ServedItems, posts: Numbers, feeds: str, **details: Any
    ) -> None:
        state = self._follower.engine.state
        keys = post_keys(state.window, posts), author_keys(state.network, posts)
        sources = coded([item["source"] for item in page["items"]])
        self._log.add(
            LoggedPage(page["request"], user, int(state.window.now), route, feeds, *keys, *sources, **details)
        )


def _arms_of(page: Ranking) -> list[Arm | None]:
    teams = [None] * len(page.scored.posts) if page.teams is None else page.teams.tolist()
    return [None if (arm := credited_arm(page.arm, team)) is None else ARMS[arm] for team in teams]
