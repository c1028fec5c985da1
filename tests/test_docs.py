"""Holds the docs to the commands, settings and pages that exist."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from simgraph.cli.main import app
from simgraph.config.settings import Settings, variable_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_each_command_line_names_a_command_and_its_options(page):
    for line in re.findall(r"simadmin ([a-z][^`\n#|]*)", page.read_text(encoding="utf-8")):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands") and words:
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert set(re.findall(r"(?<!\S)--[a-z0-9-]+", line)) <= options | {"--help"}, line


@every_page
def test_each_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_command_and_setting_is_documented():
    assert [name for name in get_command(app).commands if not re.search(f"(`|simadmin ){name}", MANUAL)] == []
    assert [
        name for name in Settings.model_fields if name not in MANUAL and variable_of(name) not in MANUAL
    ] == []
