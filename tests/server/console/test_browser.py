"""The queries of `cypher/explore/`, and the guide that Neo4j Browser makes of them."""

import json
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from neo4j.graph import Path as GraphPath
from playwright.sync_api import expect
from typer.testing import CliRunner

from neo4j_fixtures import docker_answers, emptied, own_home
from simgraph.cli.main import app
from simgraph.config.home import Home
from simgraph.config.settings import load_settings
from simgraph.jobs.local_database import browser_login
from simgraph.localdb.browser import explorations

# What each query must draw, in the guide's order.
DRAWN = [
    {"SIMILAR", "FOLLOWS"},
    {"SIMILAR", "RETWEETED"},
    {"PROB", "SIMILAR", "RETWEETED"},
    {"PROB", "SIMILAR", "RETWEETED"},
    {"LED_BY", "DISCUSSES", "TIED_TO"},
    {"TIED_TO", "LED_BY", "SIMILAR"},
    {"PROB", "SIMILAR", "RETWEETED"},
]


@pytest.fixture(scope="module")
def home(neo4j_address, tmp_path_factory, invent):
    """On a Neo4j that SimGraph started, since no other has the guide."""
    with ExitStack() as stack:
        if docker_answers():
            home = stack.enter_context(own_home())
        else:
            variables = emptied(neo4j_address, tmp_path_factory.mktemp("browser"))
            server = {name.lower(): value for name, value in variables.items() if name.startswith("NEO4J_")}
            home = stack.enter_context(Home(load_settings(variables["SIMGRAPH_HOME"], **server)))
        assert [home.database.run(page.query) for page in explorations()] == [[]] * len(DRAWN)
        invent(home)
        yield home


def paths_in(rows):
    return [value for row in rows for value in row if isinstance(value, GraphPath)]


@pytest.mark.parametrize(("page", "kinds"), [*zip(explorations(), DRAWN, strict=True)], ids=range(1, 8))
def test_a_query_finds_its_own_example_and_is_bounded(home, page, kinds):
    rows = home.database.run(page.query)
    assert {edge.type for path in paths_in(rows) for edge in path} == kinds
    assert len(rows) <= int(page.query.rpartition("LIMIT")[2])
    assert len({node for path in paths_in(rows) for node in path.nodes}) <= 13  # or the captions would shrink


def test_another_user_can_be_chosen_and_the_weights_give_the_score(home):
    fewest = "MATCH (u:User)-[:SIMILAR]->() RETURN u.name ORDER BY COUNT { (u)-[:RETWEETED]->() } LIMIT 1"
    handle = home.database.run(fewest)[0][0]
    rows = home.database.run(
        explorations()[1].query.replace("''", "$handle", 1), handle=f"@{handle.swapcase()}"
    )
    (edge,) = rows[0]["similar"]
    either = "MATCH (u:User)-[:RETWEETED]->(post) WHERE u.id IN $ids RETURN count(DISTINCT post)"
    posts = home.database.run(either, ids=[node["id"] for node in edge.nodes])[0][0]
    assert edge.start_node["name"] == handle
    assert sum(row["weight"] for row in rows) / posts == pytest.approx(edge["score"])


def test_the_manual_has_every_query():
    manual = (Path(__file__).parents[3] / "docs" / "browser.md").read_text(encoding="utf-8")
    assert [page.title for page in explorations() if page.query not in manual] == []


def test_the_command_finds_an_external_servers_browser_and_keeps_its_password(home, monkeypatch):
    address, opened = home.database.address, []
    monkeypatch.setattr("webbrowser.open", opened.append)
    variables = {"NEO4J_URI": address.uri, "NEO4J_PASSWORD": address.password}
    output = CliRunner().invoke(app, ["browser", "--open", "--json"], env=variables).stdout
    assert opened == [json.loads(output)["browser"]]
    assert opened[0].endswith(f"/browser/?connectURL={address.uri}")
    assert address.password not in output


def test_logging_in_opens_the_guide_whose_query_draws_handles_and_texts(chromium, home):
    page, hosts = chromium.new_page(viewport={"width": 1280, "height": 900}), set()

    def only_local(route):  # what the content security policy refuses never gets this far
        hosts.add(host := urlsplit(route.request.url).hostname)
        route.continue_() if host == "127.0.0.1" else route.abort()

    page.route("**", only_local)
    page.goto(browser_login(home)["browser"])
    page.get_by_test_id("username").fill(home.database.address.username)
    page.get_by_test_id("password").fill(home.database.address.password)
    page.get_by_test_id("connect").click()
    top = page.get_by_test_id("frame").first
    expect(top).to_contain_text("Explore SimGraph")
    for _ in range(2):
        top.get_by_test_id("nextSlide").first.click()
    top.locator("pre.runnable").click()
    page.get_by_test_id("editor-Run").click()
    expect(top.locator("g.node").first).to_be_visible()

    nodes = {node for path in paths_in(home.database.run(explorations()[1].query)) for node in path.nodes}
    captions = ["".join(text.split())[:4] for text in top.locator("g.node").all_text_contents()]
    assert sorted(captions) == sorted("".join((node["name"] or node["text"]).split())[:4] for node in nodes)
    assert hosts == {"127.0.0.1"}
