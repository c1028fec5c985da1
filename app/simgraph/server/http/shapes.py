"""The answers' shapes, for the OpenAPI page."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


def _example(**values: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [values]})


class Item(BaseModel):
    model_config = _example(post="p7", score=0.0042, source="simgraph", because=["u2", "u9"])

    post: str
    score: float = Field(description="Comparable within one ranking.")
    source: str = Field(description="What brought the post in, such as simgraph, following or trending.")
    because: list[str] = Field(description="Up to three accounts behind it.")


class Items(BaseModel):
    items: list[Item]


class Page(Items):
    cursor: str | None = Field(description="Gives the next page of the same ranking; null on the last.")


class Account(BaseModel):
    model_config = _example(user="u2", score=0.12)

    user: str
    score: float


class Accounts(BaseModel):
    items: list[Account]


class Route(BaseModel):
    model_config = _example(users=["u2", "u5"], score=0.0003, act="retweet")

    users: list[str] = Field(description="From a neighbour of the user to someone who shared the post.")
    score: float = Field(description="The part of `simgraph_score` that comes this way.")
    act: Literal["retweet", "like"] = Field(description="The sharer's. Do not show a like to a reader.")


class Signal(BaseModel):
    signal: str
    meaning: str
    share: float = Field(description="Its part of the fixed blend, from 0 to 1.")
    factor: float = Field(description="What the score was multiplied by on its account.")


class Explanation(BaseModel):
    shown: bool
    reason: str | None = Field(description="Why it is not shown, such as expired, blocked or seen.")
    detail: str | None = Field(description="The same as a sentence.")
    rank: int | None
    score: float | None
    source: str | None
    simgraph_score: float
    signals: list[Signal] = Field(description="What lifted or lowered the post; for `feed` only.")
    paths: list[Route]


class Accepted(BaseModel):
    model_config = _example(accepted=2)

    accepted: int


class Status(BaseModel):
    users: int
    posts: int
    follows: int
    retweets: int
    likes: int
    similar: int
    prob: int
    clock: Literal["live", "archive"]
    now: int
    database: Literal["up", "down"]
    live_posts: int
    events_accepted: int = Field(description="By this process.")
    queued_events: int
    pending_posts: int = Field(description="Posts that wait for propagation.")
    prob_lag_seconds: float
    graph_age_seconds: float | None
    model_age_seconds: float | None = Field(description="Of the feed's ranker; null while it is untrained.")
    next_step: str | None = Field(description="What keeps the network from giving personal feeds.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
