"""What decides the SIMILAR edges."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from simgraph.choices import Candidates


class SimilaritySettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    tau: float = Field(0.0, ge=0, le=1, description="The least similarity that makes an edge.")
    max_neighbors: int = Field(50, ge=1, le=10_000, description="How many edges each user keeps.")
    candidates: Candidates = Field(
        "auto", description="Where neighbours come from: two hops of follows, or all who shared a same post."
    )
    stories: bool = Field(False, description="Count the posts of one story as one item.")

    def candidates_for(self, sharers: int, sharers_who_follow: int) -> Literal["follows", "cosharers"]:
        """Resolve `auto`: to follows if half of the sharers follow someone, or else to co-sharers."""
        if self.candidates != "auto":
            return self.candidates
        return "follows" if 2 * sharers_who_follow >= sharers else "cosharers"
