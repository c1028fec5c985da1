"""The answers' shapes, for the OpenAPI page."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, FailFast, Field

from simgraph.engine.engine import Account
from simgraph.engine.pipeline import Item
from simgraph.files.events import Id
from simgraph.models.named_feed import NamedFeed
from simgraph.models.trust.trust import Basis

MOST_POSTS = 1_000  # that one request may name


def _example(**values: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [values]})


class Candidates(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"posts": ["p1", "p7"]}]})

    posts: Annotated[list[Id], Field(max_length=MOST_POSTS), FailFast()]


class Feed(NamedFeed):
    name: str
    version: int = Field(description="It rises with each change, and is 0 for a `default` never set.")


class Feeds(BaseModel):
    items: list[Feed]


class Deleted(BaseModel):
    deleted: str


class Accounts(BaseModel):
    items: list[Account]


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
    trust_from: Basis = Field(
        description="The site's marks, the widest audiences, or each account's history."
    )
    established_users: int = Field(description="Those with full trust, before any is taken for blocks.")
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


class Items(BaseModel):
    items: list[Item]
