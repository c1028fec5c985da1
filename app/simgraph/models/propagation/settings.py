"""How far and how soon a share is propagated."""

from pydantic import BaseModel, ConfigDict, Field

from simgraph.choices import Solver

# A sharer's score of 1 cannot register less, so an exact solution stops here.
_FINEST = 1e-17


class PropagationSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    solver: Solver = Field("push", description="Only push goes on from a post's last solution.")
    beta: float = Field(1e-3, ge=0, le=1, description="Changes up to this are held back; 0 is exact.")
    gamma_k: float = Field(
        0,
        ge=0,
        le=1e9,
        description="A post with this many shares gets half of beta; 0 gives every post all of it.",
    )
    gamma_p: float = Field(1, gt=0, le=10, description="How steeply the threshold rises around gamma_k.")
    # Similarity is at most 0.91, and over-relaxation is sure to converge below 2 / (1 + 0.91).
    omega: float = Field(1.02, gt=0, le=1.04, description="The relaxation factor of the sor solver.")
    delta_seconds: float = Field(
        0, ge=0, description="How long a post's one new share may wait; n shares wait an nth of it."
    )
    residual_cache_mb: int | None = Field(
        None, ge=0, description="Memory for held-back changes. A post that falls out of it is solved anew."
    )

    def residual_cache_bytes(self, users: int) -> int:
        """Give the cache's size. By default it grows with the users, as a viral post's residuals do."""
        return (
            max(256 << 20, 1024 * users) if self.residual_cache_mb is None else self.residual_cache_mb << 20
        )

    def threshold(self, shares: int) -> float:
        """Give the threshold for a post with m shares: β · γ(m), with the paper's γ(m) = mᵖ / (kᵖ + mᵖ)."""
        return max(float(self.beta / (1 + (self.gamma_k / shares) ** self.gamma_p)), _FINEST)
