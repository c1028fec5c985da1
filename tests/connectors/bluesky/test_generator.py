import asyncio
import json
import time
from functools import partial
from pathlib import Path

import httpx
import pytest
from atproto_client import models
from atproto_core.did_doc import DidDocument

from bluesky_accounts import FEED, INTERACTIONS, SERVICE, SKELETON, Account
from jetstream_messages import did, uri
from served import Server, event, eventually, retweet
from simgraph.config.settings import Settings
from simgraph.connectors.bluesky.diagnosis import public_checks
from simgraph.connectors.bluesky.directory import Directory
from simgraph.connectors.bluesky.feed_generator import languages_in
from simgraph.connectors.bluesky.fetching import Fetcher, FetchError, PacedFetcher
from simgraph.connectors.bluesky.publishing import publish_feed
from simgraph.connectors.bluesky.tokens import Keys, TokenError, Tokens
from simgraph.errors import SimGraphError

PUBLIC = "1.2.3.4"  # only ever handed to a mock transport


class Internet:
    """A fake resolver and transport: no request leaves this process."""

    def __init__(self, document=None, addresses=(PUBLIC,), seconds=90):
        self.document, self.addresses, self.requests, self.now = document, addresses, [], 0
        self.status, self.delay = 200, 0
        self.fetcher = Fetcher(self._resolve, httpx.MockTransport(self._answer), seconds)
        settings = Settings(home=Path(), bluesky_trusted_server="http://pds.test:2583/")
        self.directory = Directory(settings, self.fetcher)
        self.tokens = Tokens(SERVICE, Keys(self.directory, lambda: self.now))

    async def _resolve(self, _):
        return list(self.addresses)

    async def _answer(self, request):
        self.requests.append(request)
        await asyncio.sleep(self.delay)
        body = httpx.ByteStream(json.dumps(self.document).encode())
        return httpx.Response(self.status, headers={"Location": "https://other.test/"}, stream=body)

    def reader_of(self, token):
        return asyncio.run(self.tokens.reader_of(token, SKELETON))


@pytest.mark.parametrize("algorithm", ["ES256K", "ES256"])
def test_a_key_is_fetched_once_and_again_when_it_changes(algorithm):
    ann, rotated, forger = (Account(did("ann"), algorithm) for _ in range(3))
    internet = Internet(ann.document())
    assert (
        internet.reader_of(ann.token()) == internet.reader_of(ann.token(aud=f"{SERVICE}#bsky_fg")) == ann.did
    )
    assert len(internet.requests) == 1
    internet.document = rotated.document()
    assert internet.reader_of(rotated.token()) == ann.did
    for internet.now, internet.status in ((0, 200), (1, 200)):
        with pytest.raises(TokenError):
            internet.reader_of(forger.token())
    internet.now, internet.status = 20, 500
    assert internet.reader_of(forger.token()) is None  # for all that is known, the key has changed again
    assert internet.reader_of(rotated.token()) == ann.did
    assert len(internet.requests) == 3


def test_a_key_serves_for_a_day_while_it_cannot_be_fetched():
    ann = Account(did("ann"))
    internet, readers = Internet(ann.document()), []
    for internet.now, internet.status in ((0, 500), (11, 200), (80_000, 500), (90_000, 500)):
        readers.append(internet.reader_of(ann.token()))
    assert readers == [None, ann.did, ann.did, None]


def test_neither_a_slow_clock_nor_a_high_signature_is_refused():
    ann = Account(did("ann"))
    internet = Internet(ann.document())
    assert internet.reader_of(ann.token(iat=int(time.time()) + 600)) == ann.did
    assert internet.reader_of(ann.token(form=max)) == ann.did


@pytest.mark.parametrize(
    ("server", "is_asked"),
    [("http://pds.test:2583", True), ("http://pds.test:2584", False), ("https://other.test", False)],
)
def test_only_the_trusted_server_may_be_private(server, is_asked):
    pds = {"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": server}
    internet = Internet({"id": did("a"), "service": [pds]}, addresses=("10.0.0.1",))

    async def fetch():
        await (await internet.directory.repository_of(did("a"))).opt_out()

    with pytest.raises(FetchError, match="not a list of records" if is_asked else "not at a"):
        asyncio.run(fetch())
    assert len(internet.requests) == 1 + is_asked


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (404, 1)])
def test_only_a_failure_that_may_pass_is_tried_again(status, tries, monkeypatch):
    monkeypatch.setattr("simgraph.connectors.bluesky.fetching.FIRST_RETRY_SECONDS", 0)
    internet = Internet()
    internet.status = status
    with pytest.raises(FetchError, match=str(status)):
        asyncio.run(PacedFetcher.pair(internet.fetcher)[0].get("https://pds.test/", 100))
    assert len(internet.requests) == tries


def test_a_server_that_asks_for_a_pause_gets_it():
    asked = []

    def refuse(request):
        asked.append(request.url.host)
        return httpx.Response(429, headers={"RateLimit-Reset": str(int(time.time()) + 300)})

    async def ask():
        for fetcher, host in zip(
            PacedFetcher.pair(Fetcher(transport=httpx.MockTransport(refuse))) * 2, "aabb", strict=True
        ):
            with pytest.raises(FetchError, match="pause"):
                await fetcher.get(f"https://{host}.test/", 100, trusted=True)

    asyncio.run(ask())
    assert asked == ["a.test", "b.test"]


@pytest.mark.parametrize(
    ("header", "languages"),
    [("", []), ("de, *;q=0.1", []), ("iw,pt-BR;q=0.8, fr;q=0", ["iw", "pt-BR", "und"])],
)
def test_accepted_languages(header, languages):
    assert languages_in(header) == languages


@pytest.mark.parametrize(
    "wrong",
    [
        *({"aud": "did:web:other.test"}, {"aud": [SERVICE]}, {"lxm": INTERACTIONS}, {"lxm": None}),
        *({"exp": 1}, {"exp": None}, {"iss": None}, {"iss": "did:plc:a/../b"}, {"header": {"alg": "none"}}),
        *({"header": {"typ": kind}} for kind in ("at+jwt", "refresh+jwt", "dpop+jwt")),
    ],
)
def test_wrong_claims_are_refused_without_a_fetch(wrong):
    ann = Account(did("ann"))
    internet = Internet(ann.document())
    with pytest.raises(TokenError):
        internet.reader_of(ann.token(**wrong))
    assert not internet.requests


def test_did_web_goes_to_the_address_that_was_checked():
    ann = Account("did:web:ann.test")
    internet = Internet(ann.document())
    assert internet.reader_of(ann.token()) == ann.did
    (request,) = internet.requests
    assert str(request.url) == f"https://{PUBLIC}/.well-known/did.json"
    assert request.headers["Host"] == request.extensions["sni_hostname"] == "ann.test"


@pytest.mark.parametrize(
    ("name", "address"),
    [
        *(("ann.test", one) for one in ("127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1")),
        *(
            ("ann.test", one)
            for one in ("::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::")
        ),
        *(
            (one, PUBLIC)
            for one in ("localhost", "10.0.0.1", "ann.test%3A8080", "ann.test:path", "a@ann.test")
        ),
    ],
)
def test_did_web_never_reaches_a_private_address(name, address):
    internet = Internet(addresses=(PUBLIC, address))
    with pytest.raises(FetchError):
        asyncio.run(internet.directory.document_of(f"did:web:{name}"))
    assert not internet.requests


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 302}, "HTTP 302"),
        ({"document": "x" * 70_000}, "over 65,536 bytes"),
        ({"document": {"id": "did:web:other.test"}}, "another DID's"),
        ({"document": [1]}, "not a DID document"),
        ({"delay": 60}, "TimeoutError"),
    ],
)
def test_did_web_refuses_a_bad_answer(fault, message):
    internet = Internet(seconds=0.05 if "delay" in fault else 90)
    vars(internet).update(fault)
    with pytest.raises(FetchError, match=message):
        asyncio.run(internet.directory.document_of("did:web:ann.test"))
    assert len(internet.requests) <= 1  # the time may be up before the first


def test_publishing_explains_its_failures(open_home, network):
    for settings, password, options, message in [
        ({}, "wrong", {}, "refused the login of ann.test"),
        ({}, "right", {"name": "A" * 25}, "--name is over 24"),
        ({}, "right", {"feed": "unknown"}, "There is no feed 'unknown'"),
        ({"bluesky_service_url": "http://pds.test"}, "right", {}, "unencrypted"),
    ]:
        with pytest.raises(SimGraphError, match=message):
            publish_feed(open_home(**settings), "ann.test", password.strip, **options)
    network.refuse = lambda method, _: method == "getRecord" and 502
    with pytest.raises(SimGraphError, match="HTTP 502"):
        publish_feed(open_home(), "ann.test", "right".strip)
    assert not any(network.records.values())


def test_publishing_again_changes_only_what_is_given(home, network):
    publish_feed(home, "ann.test", "right".strip, name="Mine", description="Old")
    records = network.records[did("publisher"), "app.bsky.feed.generator"]
    first = records["simgraph"] = records["simgraph"] | {"avatar": {"$type": "blob"}}
    publish_feed(home, "ann.test", "right".strip, description="New")
    assert records == {"simgraph": first | {"description": "New"}}


def test_from_publishing_to_a_readers_feed(simadmin, environment, home, network, tmp_path):
    ann = Account(did("ann"))
    network.documents[ann.did], environment["BLUESKY_APP_PASSWORD"] = ann.document(), "right"
    server = Server(environment, tmp_path / "server.log")
    try:
        assert failed_checks(home, network, server) == ["Bluesky record"]
        assert simadmin("bluesky", "publish", "ann.test", "--name", "Mine", "--json")["uri"] == FEED
        stored = network.records[did("publisher"), "app.bsky.feed.generator"]["simgraph"]
        record = models.AppBskyFeedGenerator.Record(**stored)
        assert (record.did, record.display_name, record.accepts_interactions) == (SERVICE, "Mine", True)
        with httpx.Client(base_url=server.url, timeout=60) as public:
            check_descriptions(public)
            check_feeds(server, public, ann)
            check_unverified_readers(server, public, network)
            check_languages(server, public)
            check_named_feeds_and_experiments(server, public, network, simadmin)
        assert failed_checks(home, network, server) == []
        stored["did"] = "did:web:other.test"
        assert failed_checks(home, network, server) == ["Bluesky record of simgraph"]
        assert len(failed_checks(home, network, network)) == 4  # another site answers at the host
    finally:
        server.stop()


def failed_checks(home, network, site):
    """Runs the doctor's checks, with `site` in the place of the public host."""

    async def resolve(_):
        return [PUBLIC]

    def proxy(request):
        base = site.url if request.headers["Host"] == "feed.test" else network.url
        answer = httpx.get(
            base + request.url.raw_path.decode(), headers={"User-Agent": "SimGraph/"}, timeout=60
        )
        return httpx.Response(answer.status_code, stream=httpx.ByteStream(answer.content))

    checks = public_checks(home, Fetcher(resolve, httpx.MockTransport(proxy), 90))
    return [check.name for check in checks if not check.ok]


def skeleton(public, token=None, headers=(), **query):
    headers = dict(headers) | ({"Authorization": token} if token else {})
    return public.get(f"/xrpc/{SKELETON}", params={"feed": FEED} | query, headers=headers)


def interact(public, reader, *interactions):
    headers = {"Authorization": reader.token(lxm=INTERACTIONS)}
    return public.post(f"/xrpc/{INTERACTIONS}", json={"interactions": interactions}, headers=headers)


def check_unverified_readers(server, public, network):
    network.refuse, bob = lambda method, _: method == "document" and 503, Account(did("bob"))
    posts = [item["post"] for item in skeleton(public, bob.token(), cursor="of bob").json()["feed"]]
    assert posts == [item["post"] for item in skeleton(public).json()["feed"]]
    assert interact(public, bob, {"item": posts[0], "event": "app.bsky.feed.defs#requestLess"}).json() == {}
    assert server.http.get(f"/v1/users/{bob.did}/export").status_code == 404
    network.refuse = lambda *_: None


def check_languages(server, public):
    for lang in "he", "de":
        server.send(event("post", did(lang), post=uri(lang), lang=lang), retweet("fan0", uri(lang)))
    posts = {item["post"] for item in skeleton(public, headers={"Accept-Language": "iw"}).json()["feed"]}
    assert posts == {*map(uri, "abc"), uri("he")}


def check_named_feeds_and_experiments(server, public, network, simadmin):
    cy, feed = Account(did("cy")), FEED.replace("simgraph", "timeline")
    network.documents[cy.did] = cy.document()
    server.send(event("follow", cy.did, target=did("de")))
    simadmin("experiment", "start", "first", "--control", "timeline", "--treatment", "default")
    assert simadmin("bluesky", "publish", "ann.test", "--feed", "timeline", "--json")["uri"] == feed
    eventually(lambda: skeleton(public, feed=feed).status_code == 200)
    assert [item["post"] for item in skeleton(public, cy.token(), feed=feed, limit=1).json()["feed"]] == [
        uri("de")
    ]

    server.run_job(kind="rebuild")  # by its end, the server follows the experiment
    page = skeleton(public, cy.token()).json()
    item = page["feed"][0]
    request, arm = item["feedContext"].split()
    assert (request, arm in ("control", "treatment")) == (page["reqId"], True)
    more = {
        "item": item["post"],
        "event": "app.bsky.feed.defs#requestMore",
        "feedContext": item["feedContext"],
    }
    skeleton(public, cy.token())
    interact(public, cy, more)

    def pages():
        return server.get(f"/v1/users/{cy.did}/export")["pages"]

    eventually(lambda: "show_more" in json.dumps(pages()))
    assert [("show_more" in json.dumps(one), one["request"] == request) for one in pages()] == [
        (True, True),
        (False, False),
    ]


def check_descriptions(public):
    document = DidDocument.from_dict(public.get("/.well-known/did.json").json())
    assert (document.id, document.get_feed_gen_endpoint()) == (SERVICE, "https://feed.test")
    eventually(lambda: public.get("/xrpc/app.bsky.feed.describeFeedGenerator").json()["feeds"])
    described = public.get("/xrpc/app.bsky.feed.describeFeedGenerator").json()
    described = models.AppBskyFeedDescribeFeedGenerator.Response(**described)
    assert (described.did, [feed.uri for feed in described.feeds]) == (SERVICE, [FEED])
    assert public.get("/v1/trending").status_code == 401


def check_feeds(server, public, ann):
    ask = partial(skeleton, public)

    def paged(token=None):
        posts, cursor = [], ""
        while cursor is not None:
            page = models.AppBskyFeedGetFeedSkeleton.Response(**ask(token, limit=1, cursor=cursor).json())
            posts, cursor = posts + [item.post for item in page.feed], page.cursor
        return posts

    posts = [uri(name) for name in "abc"]
    shares = [
        retweet(f"fan{n}", post) for place, post in enumerate(["foreign", *posts]) for n in range(5 - place)
    ]
    server.send(*shares, event("opt_in", ann.did))
    assert paged() == posts
    assert sorted(paged(ann.token())) == sorted(paged(ann.token())) == posts

    happened = {
        posts[0]: "interactionSeen",
        posts[1]: "requestLess",
        posts[2]: "interactionShare",
        uri("x"): "interactionSeen",
    }
    sent = [{"item": item, "event": f"app.bsky.feed.defs#{name}"} for item, name in happened.items()]
    body, path = {"interactions": [*sent, {}]}, f"/xrpc/{INTERACTIONS}"
    assert public.post(path, json=body).status_code == 401
    assert public.post(path, json=body, headers={"Authorization": ann.token(lxm=INTERACTIONS)}).json() == {}
    assert paged(ann.token()) == posts[2:]
    assert server.get("/v1/status")["posts"] == 4
    sent = [
        {"item": posts[2], "event": f"app.bsky.feed.defs#{name}"}
        for name in ("clickthroughItem", "requestMore")
    ]
    public.post(path, json={"interactions": sent}, headers={"Authorization": ann.token(lxm=INTERACTIONS)})
    stored = server.get(f"/v1/users/{ann.did}/export")
    assert [act["post"] for act in stored["clicks"] + stored["show_more"]] == [posts[2]] * 2

    failures = [
        ask(feed=FEED + "x"),
        ask(limit=101),
        ask(cursor="x"),
        ask("Bearer x"),
        ask(Account(ann.did).token()),
    ]
    assert [(one.status_code, one.json()["error"]) for one in failures] == [
        (400, "UnknownFeed"),
        *[(400, "InvalidRequest")] * 2,
        *[(401, "AuthenticationRequired")] * 2,
    ]
