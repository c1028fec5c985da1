"""What to generate. Commands import this at start-up, so it loads no array library."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class GeneratorSettings(BaseModel):
    """The size and shape of a network. Totals are met exactly."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    users: int = Field(default=10_000, ge=10, le=100_000_000, description="Accounts.")
    mean_follows: float = Field(
        default=30, ge=1, le=5_000, description="How many accounts a user follows, on average."
    )
    most_follows: int = Field(
        default=5_000,
        ge=1,
        le=1_000_000,
        description="The most accounts that one user follows; it restrains the most followed too. "
        "Half of the users is a limit as well.",
    )
    communities: int = Field(
        default=50, ge=1, le=1_000_000, description="Groups of users who tend to follow each other."
    )
    posts: int = Field(default=200_000, ge=1, le=10_000_000_000, description="Posts, shared or not.")
    unshared: float = Field(default=0.9, ge=0, lt=1, description="The fraction of posts never retweeted.")
    retweets: int = Field(default=150_000, ge=1, le=10_000_000_000, description="Retweets of all posts.")
    most_retweets: int = Field(
        default=1_000,
        ge=1,
        le=1_000_000,
        description="The most retweets of one post. Half of the users who may retweet is a limit too.",
    )
    lurkers: float = Field(
        default=0.25, ge=0, le=0.8, description="The fraction of users who never retweet, at least."
    )
    days: float = Field(default=30, ge=1, le=3_650, description="The time that the posts span.")
    texts: bool = Field(default=True, description="Whether posts have a text and hashtags.")
    seed: int = Field(default=0, ge=0, lt=2**64, description="The same seed gives the same network.")

    @property
    def follows(self) -> int:
        return round(self.users * self.mean_follows)

    @property
    def follow_limit(self) -> int:
        return min(self.most_follows, self.users // 2)

    @property
    def shared_posts(self) -> int:
        return max(1, round(self.posts * (1 - self.unshared)))

    def retweeters_among(self, users: int) -> int:
        return users - int(users * self.lurkers)

    def retweet_limit_among(self, users: int) -> int:
        return min(self.most_retweets, self.retweeters_among(users) // 2)

    def check_room_among(self, users: int) -> None:
        """Raise ValueError unless so many users can make all the retweets."""
        limit = self.retweet_limit_among(users)
        if self.retweets > self.shared_posts * limit:
            remedy = "most_retweets" if limit == self.most_retweets else "the number of users"
            raise ValueError(
                f"{self.retweets:,} retweets do not fit {self.shared_posts:,} shared posts: among {users:,} "
                f"users a post gets at most {limit:,}. Lower retweets, or raise posts or {remedy}."
            )

    @model_validator(mode="after")
    def _refuse_the_impossible(self) -> Self:
        if self.communities > self.users:
            raise ValueError(
                f"{self.users:,} users cannot form {self.communities:,} communities. "
                "Lower communities, or raise users."
            )
        if self.mean_follows > self.follow_limit:
            remedy = "most_follows" if self.follow_limit == self.most_follows else "users"
            raise ValueError(
                f"A mean of {self.mean_follows:g} follows is above the {self.follow_limit:,} that one of "
                f"{self.users:,} users may have. Lower mean_follows, or raise {remedy}."
            )
        if self.retweets < self.shared_posts:
            raise ValueError(
                f"{self.retweets:,} retweets are too few for {self.shared_posts:,} shared posts. "
                "Raise retweets or unshared, or lower posts."
            )
        self.check_room_among(self.users)
        return self


def _like_the_paper(tenths: int, most_follows: int, most_retweets: int) -> GeneratorSettings:
    """Describe a network shaped like the paper's, at so many tenths of the `paper` preset's size."""
    return GeneratorSettings(
        users=220_000 * tenths,
        mean_follows=325 / 2.2,
        most_follows=most_follows,
        communities=110 * tenths,
        posts=5_000_000 * tenths,
        unshared=0.6,
        retweets=13_200_000 * tenths,
        most_retweets=most_retweets,
        days=365,
        texts=False,
    )


PRESETS: dict[str, GeneratorSettings] = {
    "demo": GeneratorSettings(
        users=400,
        mean_follows=18,
        most_follows=120,
        communities=8,
        posts=3_000,
        unshared=0.6,
        retweets=7_000,
        most_retweets=60,
        days=7,
    ),
    # As many users and follows as SNAP's ego-Twitter graph, which can be given in their place.
    "reference": GeneratorSettings(
        users=81_306,
        mean_follows=1_768_135 / 81_306,
        most_follows=3_400,
        communities=600,
        posts=120_000,
        unshared=0,
        retweets=1_000_000,
        most_retweets=3_000,
        lurkers=0.4,
        texts=False,
    ),
    "tenth": _like_the_paper(tenths=1, most_follows=110_000, most_retweets=30_000),
    "paper": _like_the_paper(tenths=10, most_follows=349_000, most_retweets=50_000),
}
