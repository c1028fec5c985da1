"""The paper's Figure 16, and sweeps: what each way to keep the graph, and each setting, buys and costs."""

from collections import deque
from functools import partial
from typing import get_args

from simgraph import fanout
from simgraph.choices import Strategy
from simgraph.evaluation.daily import LIMITS, Daily
from simgraph.evaluation.next_share import NextShare
from simgraph.evaluation.settings import SPLIT, StrategiesSettings
from simgraph.evaluation.trial import Json, Trial, conditions, require_cases
from simgraph.network.rows import Rows
from simgraph.replay.history import History
from simgraph.replay.replay import Replay, ReplaySettings, Stopwatch, similar_users

_UPDATE_POINT = 0.95

_Run = tuple[Strategy, ReplaySettings]


def compare_strategies(history: History, settings: StrategiesSettings) -> Json:
    """Build the graph at 90%, update it at 95% in each way, and try `simgraph` on the rest."""
    daily = Daily(history, settings, _UPDATE_POINT)
    next_share = NextShare(history, settings, daily.start)
    require_cases(min(daily.cases, next_share.cases), history, settings)
    old = similar_users(history.before(min(history.moment_at(SPLIT), daily.start)), settings.similarity)
    runs: list[_Run] = [(strategy, settings) for strategy in get_args(Strategy)]
    runs += [
        ("scratch", settings.swept(name, value))
        for name, values in settings.sweeps.items()
        for value in values
    ]
    attempt = partial(_try, history, old, daily, next_share, settings.seed)
    # A replay holds the GIL, so threads would only spoil its times.
    tried = deque(fanout.mapped(attempt, runs, "Trying each graph and setting", threaded=False))
    strategies = {strategy: tried.popleft() for strategy in get_args(Strategy)}
    sweeps = {
        name: [{"value": value, **tried.popleft()} for value in values]
        for name, values in settings.sweeps.items()
    }
    about = {
        "k": list(LIMITS),
        "users": len(daily.users),
        "test_shares": daily.cases,
        "queries": next_share.cases,
    }
    return {"strategies": strategies, "sweeps": sweeps, **about, **conditions(history, settings, daily.start)}


def _try(history: History, old: Rows, daily: Daily, next_share: NextShare, seed: int, run: _Run) -> Json:
    strategy, settings = run
    watch, network = Stopwatch(), history.before(daily.start)
    with watch.timing("graph"):
        similar = old if strategy == "keep" else similar_users(network, settings.similarity, strategy, old)

    def trial(each_second: bool) -> Trial:
        replay = Replay(history, daily.start, settings, similar, each_second=each_second)
        return Trial(replay, {"simgraph": replay.engine.pipeline("simgraph")}, seed)

    served = daily.summary(daily.run(trial(False), "Serving each round"))["models"]["simgraph"]
    timed = trial(True)
    ranked = next_share.summary(next_share.run(timed, "Replaying shares"))["models"]["simgraph"]
    return {
        "hits": served["hits"],
        "by_k": {"hits": served["by_k"]["hits"]},
        **{figure: ranked[figure] for figure in ("hit@1", "hit@10", "hit@30", "mrr", "intervals")},
        "edges": int(similar.sizes().sum()),
        "stored_scores": int(timed.replay.state.scores.stored.sizes().sum()),
        "build_seconds": watch.seconds["graph"],
        "propagation_seconds": timed.replay.watch.seconds["propagation"],
    }
