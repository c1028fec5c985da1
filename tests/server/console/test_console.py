"""The console in Chromium, and the routes made for it, on one server."""

import json
import re
import uuid
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from neo4j_fixtures import emptied
from served import KEY, Server, event, eventually, retweet
from simgraph.cli.main import app
from simgraph.config.home import Home
from simgraph.config.settings import load_settings
from simgraph.jobs import keys as logins
from simgraph.jobs.keys import create_key, digest_of, list_keys, revoke_key
from simgraph.models.registry import MODELS
from simgraph.server.job_requests import Job
from simgraph.store import jobs
from simgraph.store.state import running_alone

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(scope="module")
def variables(neo4j_address, tmp_path_factory):
    return emptied(neo4j_address, tmp_path_factory.mktemp("console"))


@pytest.fixture(scope="module")
def home(variables, invent):
    address = {name.lower(): value for name, value in variables.items() if name.startswith("NEO4J_")}
    with Home(load_settings(variables["SIMGRAPH_HOME"], **address)) as home:
        invent(home)
        yield home


@pytest.fixture(scope="module")
def server(variables, home, tmp_path_factory):
    server = Server(variables, tmp_path_factory.mktemp("served") / "log")
    yield server
    server.stop()
    assert re.findall(r'sg_|login=|"level": "error"', server.log.read_text()) == []


@pytest.fixture(scope="module")
def reader(server):
    return server.get("/v1/users")["items"][0]


@pytest.fixture
def page(chromium, server):
    """Fails the test on a script's error, a breach of the policy, or a request to another host."""
    page, faults = chromium.new_page(base_url=server.url), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def log_in(page, address="", key=KEY):
    page.goto(f"/#/{address}")
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    drawn(page)


def drawn(page):
    expect(page.locator("main .region").first).to_be_attached()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def redeem(server, link):
    return httpx.post(f"{server.url}/login", json={"code": link.partition("=")[2]})


def status_with(server, key):
    return server.http.get("/v1/status", headers={"Authorization": f"Bearer {key}"}).status_code


def test_a_code_works_once_and_its_session_can_be_revoked(server, home):
    session = redeem(server, link := logins.login_link(home, server.url)).json()
    assert (status_with(server, session["key"]), redeem(server, link).status_code) == (200, 401)
    assert status_with(server, link.partition("=")[2]) == 401
    revoke_key(home, session["name"])
    eventually(lambda: status_with(server, session["key"]) == 401)


def test_codes_and_sessions_end_and_other_keys_do_not(server, home, monkeypatch):
    lasting = create_key(home, "lasting", "admin")["key"]
    monkeypatch.setattr(logins, "SESSION_HOURS", 0)
    session = logins.start_session(home, logins.login_link(home, "").partition("=")[2])
    logins.end_sessions(home, [digest_of(lasting.encode())])
    assert {session["name"], "lasting"} & {key["name"] for key in list_keys(home)} == {"lasting"}
    monkeypatch.setattr(logins, "LINK_MINUTES", 0)
    assert redeem(server, logins.login_link(home, server.url)).status_code == 401


def test_users_are_found_by_id_or_any_part_of_a_handle(server):
    handles = {"f1": "xQuokka", "f2": "Quokkas", "f3": "QUOKKA", "f4": "quokka_shy", "f5": "quokka_gone"}
    server.send(*(event("user", user, handle=handle) for user, handle in handles.items()))
    server.send(event("opt_out", "f4"), event("delete_user", "f5"))

    def found(text):
        return [item["user"] for item in server.get("/v1/users", q=text)["items"]]

    assert found(" @quokka") == ["f3", "f2", "f1"]
    server.send(
        event("user", "f6", handle="SenTedQuokka"),
        *(event("follow", f"fan{n}", target="f6") for n in range(3)),
    )
    assert (found("quokka")[0], found("Ted  quokka")) == ("f6", ["f6"])
    assert (found("f2"), found("quokka_shy"), found("f5"), found(".*")) == (["f2"], ["f4"], [], [])


def test_a_text_is_given_only_where_a_feed_could_show_it(server):
    posts = {"open": {}, "club": {"group": "club"}, "hid": {}, "gone": {}, "old": {"time": 1_000_000_000}}
    server.send(*(event("post", "writer", post=post, text=post, **more) for post, more in posts.items()))
    server.send(event("hide", post="hid"), event("delete_post", post="gone"))

    def told(**more):
        found = server.get("/v1/lookup", post=[*posts, "unknown"], **more)["posts"]
        return {item["post"]: (item.get("text"), item.get("reason")) for item in found}

    barred = {"club": (None, "group"), "hid": (None, "hidden"), "old": (None, "expired")}
    assert told() == {"open": ("open", None), **barred}
    assert told(groups="club")["club"] == ("club", None)
    assert server.http.get("/v1/lookup", params={"user": ["u"] * 101}).status_code == 422


def test_history_counts_events_and_feeds(server, reader):
    server.send(retweet("someone", "something"))
    server.page(reader["user"])
    for field in ("events_per_second", "requests_per_second", "p99_ms"):
        eventually(lambda field=field: any(sample[field] for sample in server.get("/v1/history")["items"]))


def test_the_printed_link_logs_in_once_and_leaves_the_address_bar(page, server):
    link = next(line.split()[1] for line in server.process.stdout if line.startswith("Console:"))
    page.goto(link)
    expect(page.locator(".figure", has_text="Users")).to_contain_text(str(server.get("/v1/status")["users"]))
    expect(page.locator("main .notice")).to_contain_text("Training")
    expect(page.locator("svg .line")).to_have_count(5)
    assert page.url == f"{server.url}/#/"

    key = page.evaluate("localStorage['simgraph.key']")
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("API key")).to_be_focused()
    assert status_with(server, key) == 401
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("works once")


def test_a_user_is_found_and_their_feeds_compared_by_keyboard(page, server, reader):
    log_in(page)
    page.keyboard.press("/")
    page.keyboard.type(reader["handle"].upper())
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(reader["handle"])

    def assert_right_feed(**parameters):
        drawn(page)
        posts = [item["post"] for item in server.page(reader["user"], limit=15, **parameters)["items"]]
        texts = [post["text"] for post in server.get("/v1/lookup", post=posts)["posts"]]
        expect(page.locator(".feed").last.locator(".text")).to_have_text(texts)
        return posts

    assert_right_feed(model="simgraph")
    page.get_by_label("Model on the right").select_option("cf")
    plain = assert_right_feed(model="cf")
    page.get_by_role("slider").press("End")
    assert assert_right_feed(model="cf", explore=1) != plain

    page.get_by_text("Why?").first.press("Enter")
    expect(page.locator(".why").first).to_contain_text("which puts it")
    for title, part in (
        ("Community", ".shares li"),
        ("Similar users", ".handle"),
        ("Who to follow", ".handle"),
    ):
        expect(
            page.locator(".card", has=page.get_by_role("heading", name=title)).locator(part).first
        ).to_be_visible()


def test_why_speaks_of_the_chosen_model_alone(page, server, reader):
    log_in(page, f"users/{reader['user']}")
    column, sentences = page.locator(".halves > .card").last, set()
    for model in MODELS:
        page.get_by_label("Model on the right").select_option(model)
        drawn(page)
        sentences.add(column.locator(".about-model").inner_text())
        if server.page(reader["user"], model=model, preview=True)["items"]:
            column.get_by_text("Why?").first.click()
            expect(column.locator(".effects.raised li").first).to_be_visible()
            shown = column.locator(".why").first.inner_text()
            assert not re.search(r"\d\.\d\d|%|\byou|NaN|undefined", shown), shown
            assert model == "simgraph" or "by way of" not in shown
    assert len(sentences) == len(MODELS)


def test_why_shows_what_lowered_a_post(page, server):
    server.send(
        event("follow", "wary", target="bore"), *(event("post", "bore", post=f"b{n}") for n in range(2))
    )
    server.send(event("show_less", "wary", post="b0"))
    log_in(page, "users/wary")
    server.http.put("/v1/feeds/default", json={"boosts": {"authors": {"bore": 1000}}})
    try:
        page.reload()
        item = page.locator(".feed").first.locator("[data-post=b1]")
        expect(item).to_contain_text("The data has no text for it")
        item.get_by_text("Why?").click()
        expect(item.locator(".effects.lowered")).to_contain_text("asked to see less")
        item.get_by_text("The numbers").click()
        expect(item.locator("table")).to_contain_text("× 0.001")
    finally:
        server.http.delete("/v1/feeds/default")


def test_back_returns_to_the_same_place_in_a_feed(page, reader):
    log_in(page, f"users/{reader['user']}")
    link = page.locator(".feed").first.locator(".text").last
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Post")
    page.go_back()
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == place > 0


def test_the_overview_keeps_the_focus_as_it_refreshes(page):
    log_in(page)
    (link := page.get_by_role("link", name="Go to jobs")).focus()
    page.evaluate("document.querySelector('main .region').reload({ quietly: true })")
    expect(link).to_be_focused()


def test_a_users_own_acts_and_a_posts_sharers_are_listed(page, server):
    text = "Tides &amp; gulls https://pbs.twimg.com/media/abc.jpg"
    server.send(event("post", "writer", post="tides", text=text), event("like", "gull", post="tides"))
    server.send(
        event("post", "writer", post="vault", text="Passphrase", group="staff"), retweet("gull", "vault")
    )
    server.send(
        event("user", "gull", interests=["sailing"]), retweet("shy", "tides"), event("opt_out", "shy")
    )
    found = server.get("/v1/activity", user="gull")
    assert ([one["post"] for one in found["shares"]], "passphrase" in found["interests"]) == (
        ["tides"],
        False,
    )
    assert "passphrase" in server.get("/v1/activity", user="gull", groups="staff")["interests"]
    assert server.get("/v1/sharers", post="vault")["items"] == []
    log_in(page, "users/gull")
    expect(page.locator("ul.words")).to_contain_text("sailing")
    expect(page.locator(".own-shares .text")).to_have_text(["Tides & gulls [media]"])
    page.locator(".own-shares .text").click()
    expect(page.locator(".card", has_text="Latest sharers").locator(".handle")).to_have_text(["gull"])
    expect(page.locator(".nodes g")).to_have_count(1)  # who influences nobody
    assert "NaN" not in page.locator(".chart").inner_html()
    server.send(event("hide", post="tides"))
    page.get_by_label("Suppose that a user retweets it").fill("writer")
    page.keyboard.press("Enter")
    expect(page.locator(".card", has_text="Propagation")).to_contain_text("has hidden the post")


def test_a_failed_what_if_leaves_no_old_result(page, server):
    log_in(page, f"posts/{server.get('/v1/trending')['items'][0]['post']}")
    page.get_by_role("button", name="What if").first.click()
    expect(page.locator(".rise").first).to_be_visible()
    page.context.set_offline(True)
    page.get_by_role("button", name="What if").nth(1).click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator(".rise")).to_have_count(0)


def test_a_feed_is_edited_previewed_tried_and_put_to_an_experiment(page, server, reader):
    log_in(page, f"feeds?user={reader['user']}")
    page.get_by_label("Model").select_option("following")
    timeline = server.page(reader["user"], model="following", limit=10, preview=True)["items"]
    expect(page.locator(".moved").first).to_be_visible()
    assert page.locator(".feed > li").evaluate_all("all => all.map(one => one.dataset.post)") == [
        item["post"] for item in timeline
    ]
    page.get_by_label("on each line the hashtag").fill("harbour much")
    expect(page.get_by_role("alert")).to_contain_text("boosts.hashtags.harbour")
    page.get_by_label("on each line the hashtag").fill("harbour 3")
    page.get_by_role("button", name="Try on history").click()
    expect(page.get_by_role("row", name="top 10")).to_contain_text("%", timeout=300_000)
    assert server.get("/v1/feeds/default")["model"] == "feed"
    page.get_by_label("Save as").fill("plain")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Feed", exact=False).first).to_have_value("plain")
    assert server.get("/v1/feeds/plain")["boosts"]["hashtags"] == {"harbour": 3}
    page.get_by_label("Most by one author").fill("1")
    page.get_by_role("button", name="Start an experiment").click()
    expect(page.locator(".notice.hint")).to_contain_text("Undecided")
    (started,) = (one for one in server.get("/v1/experiments")["items"] if one["feed"] == "plain")
    assert server.get(f"/v1/feeds/{started['treatment']}")["max_per_author"] == 1


def test_what_if_moves_scores_and_saves_nothing(page, server):
    post = server.get("/v1/trending")["items"][0]["post"]
    before = server.get(f"/v1/posts/{post}/audience"), server.get("/v1/status")["retweets"]
    log_in(page, f"posts/{post}")
    expect(page.locator(".nodes .shared").first).to_be_visible()
    page.get_by_role("button", name="What if").first.click()
    expect(page.locator(".nodes .supposed")).to_have_count(1)
    expect(page.locator(".rise").first).to_contain_text("+0.")
    assert (server.get(f"/v1/posts/{post}/audience"), server.get("/v1/status")["retweets"]) == before
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".nodes .supposed, .rise")).to_have_count(0)


def test_texts_handles_and_odd_ids_stay_text(page, server, reader):
    id_ = f"at://a/b?c#d%20 {MARKUP}"
    server.send(event("user", id_, handle=MARKUP), event("post", id_, post=id_, text=MARKUP))
    server.send(retweet(id_, id_), retweet(reader["user"], id_))
    log_in(page, f"posts/{quote(id_, safe='')}")
    expect(page.locator(".post .text")).to_have_text(MARKUP)
    expect(page.locator(".nodes title", has_text=MARKUP)).to_have_count(1)
    page.locator(".post .handle").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    assert page.locator("main img, main b").count() == 0
    assert "unsafe" not in httpx.get(server.url).headers["Content-Security-Policy"]


def test_groups_are_typed_as_in_a_url(page, server):
    server.send(event("post", "writer", post="odd", text="For the odd group", group="x,staff"))
    log_in(page, f"posts/odd?groups={quote('other,x%2Cstaff')}")
    expect(page.locator(".post .text")).to_have_text("For the odd group")


def test_the_map_shows_every_community_and_topic(page, server):
    bubbles, topics = server.get("/v1/bubbles")["items"], server.get("/v1/topics")["items"]
    log_in(page, "communities")
    expect(page.locator(".bubble")).to_have_count(len(bubbles))
    expect(page.locator(".tiles li")).to_have_count(len(topics))
    page.locator(".bubble").nth(1).press("Enter")
    expect(page.locator(".people .handle")).to_have_text([member["name"] for member in bubbles[1]["members"]])
    expect(page.locator(".tiles .lit")).to_have_count(len(bubbles[1]["topics"]))
    page.get_by_label(f"All {len(bubbles)} communities").select_option(index=len(bubbles) - 1)
    expect(page.locator(".community h2")).to_have_text(bubbles[-1]["name"])
    page.locator(".tiles button").first.click()
    expect(page.locator(".opened-topic .words li")).to_have_text(topics[0]["terms"])


def test_jobs_are_started_and_followed_to_their_report(page, server):
    before = len(server.get("/v1/jobs")["items"])
    log_in(page, "jobs")
    page.get_by_label("Strategy").select_option("keep")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.get_by_role("button", name="Rebuild the graph").dblclick()
    assert sent.value.post_data_json == {"kind": "rebuild", "strategy": "keep"}
    for box in page.get_by_role("checkbox").all():
        box.set_checked(box.get_attribute("value") == "simgraph")
    page.get_by_role("button", name="Evaluate").click()
    eventually(lambda: [job["state"] for job in server.get("/v1/jobs")["items"][:2]] == ["done"] * 2, 300)
    assert len(server.get("/v1/jobs")["items"]) == before + 2
    expect(page.locator(".jobs .tag")).to_have_text(["done"] * (before + 2))
    page.get_by_role("link", name="Open the report").first.click()
    expect(page.frame_locator("iframe").locator("table").first).to_contain_text("simgraph")


def test_jobs_are_cancelled_and_routine_ones_stay_apart(page, server, home):
    def start():
        return server.http.post("/v1/jobs", json={"kind": "rebuild"}).json()["id"]

    def states():
        return [server.get(f"/v1/jobs/{job}")["state"] for job in (running, queued)]

    with running_alone(home.database, "rebuild"):  # so that neither job can end by itself
        running, queued = start(), start()
        log_in(page, "jobs")
        page.get_by_role("button", name="Cancel").first.click()
        eventually(lambda: states() == ["running", "cancelled"])
        expect(page.get_by_role("button", name="Cancel")).to_have_count(1)
        page.get_by_role("button", name="Cancel").click()
        eventually(lambda: server.get(f"/v1/jobs/{running}")["ended"])
    assert states() == ["cancelled"] * 2

    for number in range(205):
        job = Job(id=f"r{number}", kind="rebuild", state="failed", routine=True, created=0, ended=1)
        jobs.save(home.database, job.id, job.model_dump_json(), routine=True, has_ended=True)
    home.database.run("MATCH (job:SimGraphJob) WHERE NOT job.is_under_way SET job.saved = 0")
    jobs.trim(home.database)
    assert server.get("/v1/jobs", routine=False)["items"][0]["id"] == queued
    assert len(jobs.read(home.database, None, 999, True)) == 200


def test_the_link_is_for_the_running_server(server, variables):
    result = CliRunner().invoke(app, ["keys", "link", "--json"], env=variables)
    assert json.loads(result.stdout)["link"].startswith(f"{server.url}/#login=")


def test_each_documented_failure_has_an_example_of_its_own(server):
    responses = server.get("/openapi.json")["paths"]["/v1/users/{user}/similar"]["get"]["responses"]
    for status in "401", "404", "422":
        assert responses[status]["content"]["application/problem+json"]["example"]["status"] == int(status)


def test_an_experiment_is_started_and_stopped_and_previews_stay_out_of_it(page, server):
    server.send(event("follow", "watched", target="u1"))
    log_in(page, "experiments")
    page.get_by_label("Name").fill("first")
    page.get_by_role("button", name="Start the experiment").click()
    expect(page.locator("main .notice")).to_contain_text("Undecided")
    page.goto("/#/users/watched")
    expect(page.locator(".feed").first).to_be_visible()
    served = server.page("watched")
    assert [one["request"] for one in server.get("/v1/users/watched/export")["pages"]] == [served["request"]]
    page.goto("/#/experiments/first")
    expect(page.get_by_role("row", name="Readers")).to_contain_text("1")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("main .notice .tag")).to_have_text("stopped")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("columnheader", name="Position")).to_be_visible()


def test_a_log_out_that_fails_says_so(page):
    log_in(page)
    drawn(page)
    page.context.set_offline(True)
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("alert")).to_contain_text("the session may not have ended")


def test_failures_say_what_to_do(page, server, home):
    key = create_key(home, name := uuid.uuid4().hex, "read")["key"]
    eventually(lambda: status_with(server, key) == 200)
    log_in(page, "jobs", key)
    expect(page.get_by_role("alert")).to_contain_text("scope admin")
    page.goto("/#/users/nobody")
    expect(page.get_by_role("alert")).to_contain_text("There is no user 'nobody'")

    page.context.set_offline(True)
    page.get_by_role("link", name="Users").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".people li")).to_have_count(30)

    page.get_by_role("link", name="Overview").click()
    revoke_key(home, name)
    expect(page.get_by_role("alert")).to_contain_text("revoked")


def test_every_page_fits_a_phone_and_the_theme_switches(page, server, reader):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    log_in(page)
    post = server.get("/v1/trending")["items"][0]["post"]
    sections = "users", "posts", "communities", "feeds", "experiments", "jobs", ""
    for address in f"users/{reader['user']}", f"posts/{post}", *sections:
        page.goto(f"/#/{address}")
        drawn(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")
    page.get_by_role("button", name="Light").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 249)")


def test_a_job_keeps_no_user_and_its_result_follows_an_erasure(server, home):
    job = server.run_job(kind="bubbles")
    member = job["result"]["items"][0]["members"][0]
    server.send(event("delete_user", member["user"]))
    assert json.dumps(member["name"]) not in server.http.get("/v1/jobs").text
    assert server.get(f"/v1/jobs/{job['id']}")["result"]["items"] == server.get("/v1/bubbles")["items"]
    eventually(lambda: "in_bubbles" in stored_record(home, job["id"]))
    assert "members" not in stored_record(home, job["id"])


def stored_record(home, job):
    return home.database.run("MATCH (job:SimGraphJob {id: $id}) RETURN job.record", id=job)[0][0]
