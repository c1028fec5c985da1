import os

from playwright.sync_api import expect

from neo4j_fixtures import own_home
from served import KEY, Server, event, retweet


def test_an_outage_is_named_and_the_page_recovers(chromium, tmp_path):
    with own_home() as home:
        home.server.start()
        variables = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
        server = Server(variables | {"SIMGRAPH_HOME": str(home.settings.home)}, tmp_path / "log")
        try:
            server.send(event("post", "a", post="p", text="Hello"), retweet("b", "p"))
            page = chromium.new_page(base_url=server.url)
            page.goto("/#/experiments")
            page.get_by_label("API key").fill(KEY)
            page.keyboard.press("Enter")
            expect(page.get_by_text("No experiments yet")).to_be_visible()
            home.server.stop()
            page.get_by_role("link", name="Posts").click()
            expect(page.locator("#outage")).to_be_visible()
            expect(page.locator(".feed .text")).to_contain_text("cannot be read just now")
            page.locator(".feed .text").click()
            expect(page.locator(".card > .post .text")).to_contain_text("cannot be read just now")
            home.server.start()
            expect(page.locator(".card > .post .text")).to_have_text("Hello")
            expect(page.locator("#outage")).to_be_hidden()
        finally:
            server.stop()
