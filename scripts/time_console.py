"""Times each page of a running server's console, from an empty cache until nothing is left to draw.

SIMGRAPH_API_KEY=... uv run python scripts/time_console.py http://127.0.0.1:8000
"""

import json
import os
import shutil
import sys
from statistics import median
from urllib.parse import quote

import httpx
from playwright.sync_api import Browser, sync_playwright

RUNS = 3
DRAWN = """() => document.querySelector('main .region') && !document.querySelector('[aria-busy=true]')
    && [...document.querySelectorAll('svg, .tiles')].every((chart) => chart.firstChild)
    && performance.now()"""


def addresses(url: str, key: str) -> list[str]:
    """The heaviest examples: the user who shares the most, and the most shared of the trending posts."""
    with httpx.Client(base_url=f"{url}/v1", headers={"Authorization": f"Bearer {key}"}) as api:
        user = api.get("users").json()["items"][0]["user"]
        trending = [item["post"] for item in api.get("trending?limit=100").json()["items"]]
        posts = api.get("lookup", params={"post": trending}).json()["posts"]
    post = max(posts, key=lambda found: found["shares"])["post"]
    user, post = quote(user, safe=""), quote(post, safe="")
    return ["", "users", f"users/{user}", "posts", f"posts/{post}", "communities", "jobs"]


def milliseconds(browser: Browser, url: str, key: str) -> float:
    with browser.new_page() as page:
        page.add_init_script(f"sessionStorage['simgraph.key'] = {json.dumps(key)}")
        page.goto(url, wait_until="commit")
        drawn = page.wait_for_function(DRAWN).json_value()
        assert not page.locator(".failed").count(), page.locator(".failed").all_inner_texts()
        return float(drawn)


def main(url: str, key: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for address in addresses(url, key):
            times = [milliseconds(browser, f"{url}/#/{address}", key) for _ in range(RUNS)]
            print(f"/#/{address:<20} first {times[0]:5.0f} ms   median {median(times):5.0f} ms", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], os.environ["SIMGRAPH_API_KEY"])
