"""SimGraph: a real-time recommender for microblogging networks."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `simadmin` pays only for what a command needs.
_EXPORTS = {
    "Recommender": "simgraph.jobs.recommender",
    "SimGraphError": "simgraph.errors",
    "analyze": "simgraph.jobs.analysis",
    "evaluate": "simgraph.jobs.evaluation",
    "evaluate_follows": "simgraph.jobs.accounts.evaluation",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'simgraph' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
