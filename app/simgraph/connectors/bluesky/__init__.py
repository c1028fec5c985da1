"""Bluesky in and out. Its libraries are an optional extra."""

from importlib.util import find_spec

from simgraph.errors import SimGraphError

if find_spec("atproto") is None:
    raise SimGraphError(
        "Bluesky needs more libraries. Install SimGraph with its extra, as `simgraph[bluesky]`."
    )
