import asyncio
import base64
import json
import time

import httpx
import pytest
from atproto_client import models
from atproto_core.did_doc import DidDocument
from atproto_crypto.did import format_multikey
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from jetstream_messages import did, uri
from served import Server, event, eventually, retweet
from simgraph.connectors.bluesky.directory import Directory, Fetcher, FetchError
from simgraph.connectors.bluesky.publishing import publish_feed
from simgraph.connectors.bluesky.tokens import Keys, TokenError, Tokens
from simgraph.errors import InvalidInputError

SERVICE, FEED = "did:web:feed.test", "at://did:plc:publisher/app.bsky.feed.generator/simgraph"
SKELETON, INTERACTIONS = "app.bsky.feed.getFeedSkeleton", "app.bsky.feed.sendInteractions"
PUBLIC = "1.2.3.4"  # only ever handed to a mock transport


def encoded(part):
    return (
        base64.urlsafe_b64encode(part if isinstance(part, bytes) else json.dumps(part).encode())
        .decode()
        .rstrip("=")
    )


class Account:
    def __init__(self, id_, algorithm="ES256K"):
        self.did, self.algorithm = id_, algorithm
        self.key = ec.generate_private_key(ec.SECP256K1() if algorithm == "ES256K" else ec.SECP256R1())

    def document(self):
        point = self.key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        key = {
            "type": "Multikey",
            "controller": self.did,
            "publicKeyMultibase": format_multikey(self.algorithm, point),
        }
        return {"id": self.did, "verificationMethod": [{"id": f"{self.did}#atproto", **key}]}

    def token(self, header=(), **claims):
        claims = {"iss": self.did, "aud": SERVICE, "exp": int(time.time()) + 600, "lxm": SKELETON} | claims
        signed = f"{encoded({'typ': 'JWT', 'alg': self.algorithm, **dict(header)})}.{encoded(claims)}"
        r, s = utils.decode_dss_signature(self.key.sign(signed.encode(), ec.ECDSA(hashes.SHA256())))
        return (
            f"Bearer {signed}.{encoded(r.to_bytes(32) + min(s, self.key.curve.group_order - s).to_bytes(32))}"
        )


class Internet:
    """A fake resolver and transport: no request leaves this process."""

    def __init__(self, document=None, addresses=(PUBLIC,), seconds=90):
        self.document, self.addresses, self.requests, self.now = document, addresses, [], 0
        self.status, self.delay = 200, 0
        fetcher = Fetcher(self._resolve, httpx.MockTransport(self._answer), seconds)
        self.directory = Directory("https://plc.test", "https://service.test", fetcher)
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
    for internet.now, internet.status in ((0, 200), (1, 200), (20, 500)):
        with pytest.raises(TokenError):
            internet.reader_of(forger.token())
    assert internet.reader_of(rotated.token()) == ann.did
    assert len(internet.requests) == 3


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


def with_login(web):
    """Returns the records that get put."""
    records, jwt = [], f"{encoded({})}.{encoded({'exp': int(time.time()) + 86400})}.{encoded(b'x')}"
    session = {"did": did("publisher"), "handle": "ann.test", "accessJwt": jwt, "refreshJwt": jwt}
    refusal = 401, {"error": "AuthenticationRequired", "message": "Invalid identifier or password"}
    web.pages |= {
        "/xrpc/com.atproto.server.createSession": lambda sent: (
            (200, session) if sent["password"] == "right" else refusal
        ),
        "/xrpc/com.atproto.server.getSession": lambda _: (200, session),
        "/xrpc/com.atproto.repo.putRecord": lambda sent: (
            records.append(sent) or (200, {"uri": FEED, "cid": "bafy"})
        ),
    }
    return records


def test_publishing_explains_its_failures(open_home, web):
    records, hosted = with_login(web), {"bluesky_hostname": "feed.test", "bluesky_service_url": web.url}
    for settings, password, name, message in [
        ({"bluesky_service_url": web.url}, "right", "A", "needs a public host name"),
        (hosted, "wrong", "A", "refused the login of ann.test"),
        (hosted, "right", "A" * 25, "--name is over 24"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            publish_feed(open_home(**settings), "ann.test", password.strip, "simgraph", name, None)
    assert not records


def test_from_publishing_to_a_readers_feed(simadmin, environment, web, tmp_path):
    records, ann = with_login(web), Account(did("ann"))
    web.pages[f"/{ann.did}"] = lambda _: (200, ann.document())
    environment |= {"SIMGRAPH_BLUESKY_HOSTNAME": "feed.test", "BLUESKY_APP_PASSWORD": "right"}
    environment |= {"SIMGRAPH_BLUESKY_SERVICE_URL": web.url, "SIMGRAPH_BLUESKY_PLC_URL": web.url}
    server = Server(environment, tmp_path / "server.log")
    try:
        assert simadmin("bluesky", "publish", "ann.test", "--name", "Mine", "--json")["uri"] == FEED
        record = models.AppBskyFeedGenerator.Record(**records[0]["record"])
        assert (record.did, record.display_name, record.accepts_interactions) == (SERVICE, "Mine", True)
        with httpx.Client(base_url=server.url, timeout=60) as public:
            check_descriptions(public)
            check_feeds(server, public, ann)
    finally:
        server.stop()


def check_descriptions(public):
    document = DidDocument.from_dict(public.get("/.well-known/did.json").json())
    assert (document.id, document.get_feed_gen_endpoint()) == (SERVICE, "https://feed.test")
    eventually(lambda: public.get("/xrpc/app.bsky.feed.describeFeedGenerator").json()["feeds"])
    described = public.get("/xrpc/app.bsky.feed.describeFeedGenerator").json()
    described = models.AppBskyFeedDescribeFeedGenerator.Response(**described)
    assert (described.did, [feed.uri for feed in described.feeds]) == (SERVICE, [FEED])
    assert public.get("/v1/trending").status_code == 401


def check_feeds(server, public, ann):
    def ask(token=None, **query):
        headers = {"Authorization": token} if token else {}
        return public.get(f"/xrpc/{SKELETON}", params={"feed": FEED} | query, headers=headers)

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
