"""For how long posts are recommended, and held in memory."""

from pydantic import BaseModel, ConfigDict, Field

from simgraph.units import DAY


class Lifetimes(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    lifetime_hours: float = Field(72, gt=0, description="How long a post can be recommended.")
    recent_days: float = Field(10, ge=0, description="Older posts leave a server's memory, unless live.")
    recent_posts: int = Field(50_000, ge=0, description="So many of the newest posts stay at any age.")

    @property
    def lifetime(self) -> float:
        """How long a post can be recommended, in seconds."""
        return self.lifetime_hours * 3600

    @property
    def recency(self) -> float:
        """The seconds for which a server holds every post."""
        return max(self.lifetime, self.recent_days * DAY)
