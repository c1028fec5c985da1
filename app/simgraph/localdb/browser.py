"""A guide and a style sheet for the home's Neo4j Browser, made from `cypher/explore/`.

The guide goes into an unpacked copy of Browser, so Neo4j serves it itself. From a jar it would serve nothing
under a path that is not ASCII.
"""

import json
import re
import shutil
import zipfile
from html import escape
from pathlib import Path
from typing import NamedTuple

from simgraph.localdb.jars import Distribution
from simgraph.localdb.java import OWN_BROWSER
from simgraph.localdb.layout import Layout
from simgraph.resources import shipped_folder

EXPLORE = shipped_folder("cypher") / "explore"
STYLE_SHEET = EXPLORE / "style.grass"

_INTRODUCTION = """<h3>Explore SimGraph</h3>
<p>Each page has one query. Click it to put it in the editor, then run it. It starts from an example in your
data; to choose another, type a handle or an id between the quotes on its first line.</p>
<p>SIMILAR edges come from <code>simadmin rebuild</code>. PROB edges come from a running server, or from
<code>simadmin propagate</code>. A query shows nothing while its edges are missing.</p>"""


class Exploration(NamedTuple):
    """One page of the guide, with the query that it offers."""

    title: str
    description: str
    steps: list[str]
    query: str


def explorations() -> list[Exploration]:
    return [_exploration(file) for file in sorted(EXPLORE.glob("*.cypher"))]


def guide_url(origin: str) -> str:
    return f"{origin}/browser/simgraph/guide.html"


def greeting(origin: str) -> str:
    """Return the commands that Browser runs on connecting.

    They turn off auto-completion, which would add every other edge between the nodes shown.
    """
    return f"config autoComplete: false; style {_style_as_json()}; play {guide_url(origin)}"


def install_browser(layout: Layout, distribution: Distribution) -> None:
    """Unpack Browser into the home unless this version is there, and write the guide into it."""
    jar = next(jar for jar in distribution.jars if "/neo4j-browser/" in jar.source)
    folder = layout.root / OWN_BROWSER
    mark = folder / jar.sha256
    if not mark.exists():
        shutil.rmtree(folder, ignore_errors=True)
        with zipfile.ZipFile(distribution.folder / jar.place) as archive:
            # The preview of the newer Browser is more than half of the jar, and plays no guides.
            archive.extractall(folder, (name for name in archive.namelist() if "/preview/" not in name))
        mark.touch()
    ours = folder / "browser" / "simgraph"
    ours.mkdir(exist_ok=True)
    (ours / "guide.html").write_text(_guide(), encoding="utf-8")


def _style_as_json() -> str:
    """Convert the style sheet to JSON, which has no `;` and so can be part of a command.

    A style that is fetched would arrive after the guide, and cover it.
    """
    rules = re.findall(r"(\S+) \{\n(.*?)\n\}", STYLE_SHEET.read_text(encoding="utf-8"), re.DOTALL)
    return json.dumps({selector: dict(re.findall(r"(\S+): '?(.*?)'?;", body)) for selector, body in rules})


def _exploration(file: Path) -> Exploration:
    """Read a query's file, whose opening comment has a title, a description and any numbered steps."""
    lines = file.read_text(encoding="utf-8").splitlines()
    title, *comment = (line.removeprefix("// ") for line in lines if line.startswith("//"))
    description, *steps = (" ".join(part.split()) for part in re.split(r"\n\d\. ", "\n".join(comment)))
    return Exploration(title, description, steps, "\n".join(lines[1 + len(comment) :]))


def _slide(page: Exploration) -> str:
    steps = "".join(f"<li>{escape(step)}</li>" for step in page.steps)
    words = f"<h3>{escape(page.title)}</h3><p>{escape(page.description)}</p>{steps and f'<ol>{steps}</ol>'}"
    return f'{words}<pre class="pre-scrollable code runnable">{escape(page.query)}</pre>'


def _guide() -> str:
    pages = explorations()
    contents = "".join(f"<li>{escape(page.title)}</li>" for page in pages)
    slides = [f"{_INTRODUCTION}<ol>{contents}</ol>", *map(_slide, pages)]
    body = "".join(f'<slide><div class="col-sm-12">{slide}</div></slide>' for slide in slides)
    return f'<article class="guide"><carousel class="deck container-fluid">{body}</carousel></article>'
