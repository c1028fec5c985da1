"""The queries in `cypher/`, by name."""

import re
from functools import cache

from simgraph.network.links import Link
from simgraph.resources import shipped_folder


@cache
def query(name: str, link: Link | str | None = None, target: str | None = None) -> str:
    """A type or a label cannot be a parameter, so files that serve several say LINK and Target.

    Only this package's own constants take their place; users' values are always parameters.
    """
    text = (shipped_folder("cypher") / f"{name}.cypher").read_text(encoding="utf-8")
    text = re.sub(r"(?m)^ *//.*\n", "", text)  # the server looks its plans up by the whole text
    if isinstance(link, Link):
        target, link = link.to, link.relationship
    text = text.replace(":LINK", f":{link}") if link else text
    return text.replace(":Target", f":{target.title()}") if target else text
