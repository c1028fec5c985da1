"""Every weight and cap of trust."""

from pydantic import BaseModel, ConfigDict, Field


class TrustSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # Seeds, where the site marks none
    least_audience: int = Field(8, ge=1, description="The widest audience must have so many accounts.")
    least_audience_share: float = Field(0.1, gt=0, le=1, description="And this share of all who vote.")
    seed_audience: float = Field(0.75, gt=0, le=1, description="A seed has this share of the widest.")

    # The flow
    walk_steps: int = Field(5, ge=1, description="The length of the walk that ranks accounts.")
    least_rank: float = Field(0.003, gt=0, description="Trust takes this share of the mean rank.")
    core: int = Field(100, ge=3, description="Fewer seeds are made up to so many, by rank.")
    core_share: float = Field(0.05, ge=0, le=1, description="But to no more than this share of the active.")
    vouches_needed: int = Field(3, ge=2, description="So many established accounts establish another.")
    budget: float = Field(
        9, gt=0, description="Short of that, all of one's vouches count this much together."
    )
    rounds: int = Field(12, ge=1, description="Trust spreads this many hops.")

    # Blocks, mutes and show_less
    always_kept: float = Field(0.5, gt=0, le=1, description="They leave this share of trust at least.")
    protected_by: int = Field(10, ge=1, description="With fewer vouchers, that share falls in proportion.")
    benefit_of_doubt: float = Field(5, gt=0, description="They are set against its vouchers plus so many.")
