"""What a job can be asked to do, and the record of one."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from simgraph.choices import LEAD, Builder, Candidates, PostModelName, Strategy, Trainable
from simgraph.models.named_feed import NamedFeed
from simgraph.models.topics.bubbles import BubbleSettings
from simgraph.models.topics.learning import TopicSettings
from simgraph.network.text import MAX_ID_LENGTH

_Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
_FeedLabel = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Rebuild(_Request):
    """As `simadmin rebuild`. A setting that is left out stays as the last rebuild had it."""

    kind: Literal["rebuild"]
    strategy: Strategy = "scratch"
    engine: Builder = "auto"
    candidates: Candidates | None = None
    tau: float | None = Field(None, ge=0, le=1)
    max_neighbors: int | None = Field(None, ge=1, le=10_000)
    stories: bool | None = Field(None, description="Count the posts of one story as one item.")
    users: list[_Id] | None = Field(None, max_length=10_000, description="Only these users' edges.")


class Propagate(_Request):
    """As `simadmin propagate`. A server writes PROB by itself; this is done when it is up to date."""

    kind: Literal["propagate"]


class Prune(_Request):
    """As `simadmin prune`, with the server's retention period."""

    kind: Literal["prune"]
    trust_clock: bool = Field(True, description="The schedule's pruning does not count a jump of the clock.")


class Train(_Request):
    """As `simadmin train`. A model goes live only if it beats what serves."""

    kind: Literal["train"]
    model: Trainable | None = Field(None, description="The feed, or who-to-follow's blend; by default both.")
    lead: int = Field(LEAD, ge=0, le=10**7, description="How many seconds before a share its page is made.")
    seed: int = Field(0, ge=0, lt=2**31)
    keep_rollbacks: bool = Field(
        False, description="Skip a model that was rolled back, as the schedule does."
    )


class _Renewable(_Request):
    keep_settings: bool = Field(False, description="Use the last run's settings, as the schedule does.")


class LearnTopics(_Renewable, TopicSettings):
    """As `simadmin topics`."""

    kind: Literal["topics"]


class FindBubbles(_Renewable, BubbleSettings):
    """As `simadmin bubbles`."""

    kind: Literal["bubbles"]


class Evaluate(_Request):
    """As `simadmin evaluate posts`. Its HTML report is at /v1/jobs/{id}/report."""

    kind: Literal["evaluate"]
    protocol: Literal["next-share", "paper"] | None = None
    models: list[PostModelName] | None = Field(None, min_length=1, max_length=20)
    feeds: dict[_FeedLabel, NamedFeed] | None = Field(
        None,
        max_length=5,
        description="Settings to compare, by label. Without `models`, with the first of them.",
    )
    lead: int | None = Field(None, ge=0, le=10**7)
    queries: int | None = Field(None, ge=1, le=1_000_000)
    seed: int | None = Field(None, ge=0, le=2**32)


JobRequest = Annotated[
    Rebuild | Propagate | Prune | Train | LearnTopics | FindBubbles | Evaluate, Field(discriminator="kind")
]


class Job(BaseModel):
    id: str
    kind: str
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    routine: bool = Field(False, description="A server started it by itself.")
    step: str | None = Field(None, description="What it is doing.")
    progress: float = Field(0, description="How much of that step is done, from 0 to 1.")
    result: dict[str, Any] | None = Field(None, description="What the command prints with --json.")
    error: str | None = None
    created: float
    started: float | None = Field(None, description="When its wait in the queue ended.")
    ended: float | None = None
