"""The paper's iterative solvers: Jacobi (its Algorithm 1), Gauss-Seidel and over-relaxation."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.rows import END, START, RowArrays

# A residual this small beside its score is rounding, and might never vanish.
_ROUNDING = 1e-14


@kernel
def sweep(
    influencers: RowArrays,
    influenced: RowArrays,
    sharers: Numbers,
    threshold: float,
    in_place: bool,
    omega: float,
) -> Floats:
    """Solve one post until no residual Σ w(u, v) · p(v) − p(u) exceeds the threshold.

    A sweep visits only the users whose neighbours changed. Jacobi reads the scores of the sweep before;
    with `in_place` a change is seen at once (Gauss-Seidel), and `omega` above 1 overshoots it (SOR).

    `influencers` and `influenced` have a row for each user. The result is the (users,) scores.
    """
    spans, neighbors, weights = influencers
    target_spans, targets, _ = influenced
    count = len(spans)
    scores, steps = np.zeros(count), np.empty(count)
    due, changed = np.empty(count, np.int32), np.empty(count, np.int32)
    passed_over = np.zeros(count, np.bool_)  # sharers, and users already due in this sweep
    changes = len(sharers)
    for i in range(changes):
        changed[i], scores[sharers[i]], passed_over[sharers[i]] = sharers[i], 1.0, True
    while changes:
        visits = 0
        for user in changed[:changes]:
            # The user is due again as well, since an overshoot leaves a residual of its own.
            for j in range(target_spans[user, START] - 1, target_spans[user, END]):
                other = targets[j] if j >= target_spans[user, START] else user
                if not passed_over[other]:
                    due[visits], passed_over[other] = other, True
                    visits += 1
        changes = 0
        for user in due[:visits]:
            passed_over[user] = False
            residual = -scores[user]
            for j in range(spans[user, START], spans[user, END]):
                residual += weights[j] * scores[neighbors[j]]
            if abs(residual) > threshold + _ROUNDING * scores[user]:
                changed[changes], steps[changes] = user, omega * residual
                changes += 1
                if in_place:
                    scores[user] += omega * residual
        if not in_place:
            for i in range(changes):
                scores[changed[i]] += steps[i]
    return scores
