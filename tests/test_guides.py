"""Runs the guides' fenced blocks as they are written, in the order in which a reader meets them."""

import os
import re
import runpy
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace
from typing import Any

import pytest
from typer.testing import CliRunner

from served import KEY, Server
from simgraph.cli.main import app
from simgraph.config.home import Home
from simgraph_client import Client, Sender, SqliteOutbox

ROOT = Path(__file__).parents[1]
SERVER_ADDRESS = re.compile(r"(http://)?(localhost|127\.0\.0\.1):8000")

# A block is passed over if it has one of these commands.
NOT_RUN = (
    "uv tool install",  # changes the machine
    "simadmin db ",  # needs a Neo4j of its own, which tests/localdb starts for the same commands
    "simadmin demo",  # the same, and serves until Ctrl-C
    "flask --app",  # takes a fixed port
)


def commands_in(block: str) -> Iterator[str]:
    """Split a shell block into commands. One goes on after a backslash, or inside an open quote."""
    command = ""
    for line in block.replace("\\\n", "").splitlines(keepends=True):
        command += line
        try:
            words = shlex.split(command, comments=True)
        except ValueError:
            continue
        if words:
            yield command
        command = ""
    assert not command, f"A quote is never closed: {command}"


class Reader:
    """Someone who follows the guides in an empty folder. Every home that they choose has the tests' Neo4j."""

    def __init__(self, home: Home, monkeypatch: pytest.MonkeyPatch) -> None:
        self._home, self._monkeypatch = home, monkeypatch
        self._key = KEY
        self.server: Server | None = None
        self.names: dict[str, Any] = {}  # the globals of the Python blocks
        self.printed = ""

    def follow(self, page: str, languages: tuple[str, ...] = ("sh", "python", "cypher")) -> None:
        """Run a page's blocks in these languages, and keep what they print."""
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        blocks = [
            (language, dedent(block))
            for language, block in re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", text)
            if language in languages and not any(command in block for command in NOT_RUN)
        ]
        assert blocks, f"{page} has nothing to run."
        runners = {"sh": self.shell, "python": self._python, "cypher": self._cypher, "json": self._send}
        for language, block in blocks:
            runners[language](block)

    def shell(self, block: str) -> None:
        for command in commands_in(block):
            match shlex.split(command.removeprefix("uv run "), comments=True):
                case ["export", assignment]:
                    name, _, value = assignment.partition("=")
                    self._monkeypatch.setenv(name, self._key if value == "..." else value.removeprefix("~/"))
                case ["simadmin", "serve", *options]:
                    self.server = Server(dict(os.environ), Path("serve.log"), *options)
                case ["simadmin", *arguments]:
                    self._simadmin(arguments)
                case ["curl", *_]:
                    self._curl(command)
                case _:
                    pytest.fail(f"Teach this test to run the command, or add it to NOT_RUN: {command}")

    def close(self) -> None:
        if self.server:
            self.server.stop()

    def _simadmin(self, arguments: list[str]) -> None:
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{shlex.join(arguments)}\n{result.output}"
        self.printed += result.stdout
        if arguments[:2] == ["keys", "create"]:
            [self._key] = re.findall(r"sg_\S+", result.stdout)

    def _curl(self, command: str) -> None:
        strict = command.replace("curl", "curl --silent --show-error --fail-with-body --noproxy '*'", 1)
        result = subprocess.run(
            ["sh", "-c", self._for_our_server(strict)], capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, f"{command}{result.stderr}{result.stdout}"
        self.printed += result.stdout

    def _python(self, block: str) -> None:
        exec(self._for_our_server(block), self.names)

    def _cypher(self, block: str) -> None:
        assert self._home.database.run(block), f"The query finds nothing: {block}"

    def _send(self, events: str) -> None:
        assert self.server
        response = self.server.http.post("/v1/events", content=events)
        assert response.status_code == 200, response.text

    def _for_our_server(self, text: str) -> str:
        """Put the test server's address in the place of the default one, which may be someone else's."""
        if not SERVER_ADDRESS.search(text):
            return text
        assert self.server, f"The guide has not started a server for this: {text}"
        return SERVER_ADDRESS.sub(self.server.url, text)


@pytest.fixture
def reader(
    environment: dict[str, str], home: Home, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Reader]:
    for name in ("SIMGRAPH_HOME", "NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD"):
        monkeypatch.setenv(name, environment[name])
    monkeypatch.setenv("ADMIN_KEY", KEY)
    # The server's process starts in another folder, where a relative PYTHONPATH would find nothing.
    if path := os.environ.get("PYTHONPATH"):
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, path.split(os.pathsep))))
    monkeypatch.chdir(tmp_path)
    with closing(Reader(home, monkeypatch)) as reader:
        yield reader


def test_trying_it_ends_with_the_promised_post_in_first_place(reader: Reader) -> None:
    reader.follow("try.md")
    assert re.search(r'"items":\[\{"post":"hello",[^{]*"Posted by Bo, whom you follow\."', reader.printed)


def test_a_site_is_set_up_shaped_tested_and_operated(reader: Reader) -> None:
    reader.shell("simadmin generate backfill/ --preset demo --users 100")
    for page in ("service.md", "shaping.md", "experiments.md"):
        reader.follow(page)
    reader.follow("trust.md", ("json",))
    reader.follow("operating.md")
    assert reader.server
    assert reader.server.get("/v1/status")["trust_from"] == "marks"
    assert reader.server.get("/v1/feeds/news")["boosts"]["hashtags"] == {"elections": 3}
    assert Path("digest.parquet").exists()


def test_a_feed_page_records_sends_and_shows_a_post(
    reader: Reader, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    reader.follow("feed-page.md", ("sh",))
    assert reader.server
    connect = runpy.run_path(str(ROOT / "examples" / "site" / "database.py"))["connect"]
    monkeypatch.setattr(Sender, "run", Sender.drain)  # or it would never return
    with Client(reader.server.url, KEY) as client, closing(connect()) as db:
        # The guide's fragments are from the example site, which defines these around them.
        reader.names |= {"Sender": Sender, "SqliteOutbox": SqliteOutbox, "connect": lambda: db}
        reader.names |= {"client": client, "simgraph": client, "key": KEY}
        reader.names |= {"g": SimpleNamespace(db=db, outbox=SqliteOutbox(db), user="bakery")}
        reader.names |= {"post": "loaf", "text": "Sourdough", "cursor": None, "exclude": [], "PAGE_SIZE": 10}
        reader.follow("feed-page.md", ("python",))
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines()} == {"loaf", "p1"}


def test_a_data_set_is_studied(reader: Reader) -> None:
    reader.follow("study.md")
    assert all(Path(report).stat().st_size for report in ("network.html", "posts.html"))
