"""The queries in `cypher/`, by name."""

import re
from functools import cache
from pathlib import Path
from string import Template

from simgraph.network.events import Link
from simgraph.resources import shipped_folder


class _Query(Template):
    """Cypher takes no type or label as a parameter, so a file that serves several has slots like %{type}."""

    delimiter = "%"


@cache
def query(name: str | Path, link: Link | str | None = None, **slots: str) -> str:
    """Read a query by its name in `cypher/` or its path, both without the suffix, and fill its slots.

    `link` fills `type` and, if it is a Link, `label`. Only this package's own constants may fill a slot:
    users' values are always parameters.
    """
    text = (shipped_folder("cypher") / f"{name}.cypher").read_text(encoding="utf-8")
    text = re.sub(r"(?m)^ *//.*\n", "", text)  # the server looks its plans up by the whole text
    if isinstance(link, Link):
        slots |= {"type": link.relationship, "label": link.to.title()}
    elif link:
        slots["type"] = link
    return _Query(text).substitute({"rows": "$rows", "writes": "FINISH", "value": "at"}, **slots)
