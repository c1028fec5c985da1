import base64
import secrets
import time
from itertools import batched

import httpx
import pytest

import jetstream_messages as sky
from bluesky_accounts import INTERACTIONS, SERVICE, SKELETON
from served import Server, eventually
from simgraph.connectors.bluesky.publishing import GENERATORS, publish_feed
from simgraph.errors import InvalidInputError
from simgraph.jobs.asking import recommend
from streamed import ids, pairs, send

CID = "bafyreie5737gdxlw5i64vzichcalba3z2v5n6icifvx5xytvske7mr3hpm"
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


class Account:
    def __init__(self, network):
        self.handle, self.password = f"u{secrets.token_hex(5)}.test", secrets.token_hex(8)
        self.http = httpx.Client(base_url=f"{network['pds']}/xrpc/", timeout=120)
        login = {"handle": self.handle, "email": f"{self.handle}@example.org", "password": self.password}
        session = self.call("server.createAccount", json=login)
        self.did, self.http.headers["Authorization"] = session["did"], f"Bearer {session['accessJwt']}"

    def call(self, method, **request):
        answer = self.http.request(
            "GET" if "params" in request else "POST", f"com.atproto.{method}", **request
        )
        assert answer.status_code == 200, answer.text
        return answer.json()

    def create(self, collection, *records):
        uris = []
        for some in batched(records, 200, strict=False):
            values = ({"$type": collection, "createdAt": sky.iso(time.time()), **record} for record in some)
            kind = {"$type": "com.atproto.repo.applyWrites#create", "collection": collection}
            writes = [kind | {"value": value} for value in values]
            done = self.call("repo.applyWrites", json={"repo": self.did, "writes": writes})
            uris += (result["uri"] for result in done["results"])
        return uris

    def post(self, **record):
        return self.create(sky.POST, {"text": "Hello", **record})[0]

    def like(self, *posts):
        return self.create(sky.LIKE, *({"subject": {"uri": post, "cid": CID}} for post in posts))

    def follow(self, *dids, collection=sky.FOLLOW):
        return self.create(collection, *({"subject": did} for did in dids))

    def put(self, collection, key, record):
        self.call(
            "repo.putRecord", json={"repo": self.did, "collection": collection, "rkey": key, "record": record}
        )

    def opt_out(self):
        self.put(sky.OPT_OUT, "self", {"hideFromAlgorithmicRecommendations": True})

    def token(self, method=SKELETON, audience=SERVICE):
        token = self.call("server.getServiceAuth", params={"aud": audience, "lxm": method})["token"]
        return {"Authorization": f"Bearer {token}"}

    def publish(self, home, **options):
        return publish_feed(home, self.handle, self.password.strip, **options)["uri"]


def test_publishing_again_keeps_the_name_and_the_avatar(home, network):
    owner = Account(network)
    place = {"repo": owner.did, "collection": GENERATORS, "rkey": "simgraph"}
    with pytest.raises(InvalidInputError, match="refused the login"):
        publish_feed(home, owner.handle, "wrong".strip)
    owner.publish(home, name="Mine")
    avatar = owner.call("repo.uploadBlob", content=PIXEL, headers={"Content-Type": "image/png"})["blob"]
    first = owner.call("repo.getRecord", params=place)["value"] | {"avatar": avatar}
    owner.put(GENERATORS, "simgraph", first)
    owner.publish(home, description="New")
    assert owner.call("repo.getRecord", params=place)["value"] == first | {"description": "New"}
    assert (first["displayName"], first["did"]) == ("Mine", SERVICE)


def test_a_members_history_is_fetched_and_can_be_undone(home, network, start_jetstream, tmp_path):
    member, friend, foe = (Account(network) for _ in range(3))
    (follow,), post = member.follow(friend.did), friend.post()
    member.like(post)
    member.follow(foe.did, collection=sky.BLOCK)
    member.opt_out()
    (tmp_path / "members.txt").write_text(member.handle)
    jetstream = start_jetstream()
    send(home, jetstream, sky.post("x"), accounts=tmp_path / "members.txt")
    assert pairs(home, "FOLLOWS|LIKED|BLOCKS") == {
        (member.did, other) for other in (friend.did, post, foe.did)
    }
    assert ids(home, "User", "n.opted_out") == {member.did}
    unfollow = sky.delete("x", sky.FOLLOW, follow.rpartition("/")[2]) | {"did": member.did}
    send(home, jetstream, unfollow, accounts=tmp_path / "members.txt")
    assert pairs(home, "FOLLOWS") == set()


def test_the_appview_vets_outsiders_posts(home, network, start_jetstream, tmp_path):
    if "appview" not in network:
        pytest.skip("the AppView needs DB_POSTGRES_URL and REDIS_HOST")
    member, author, shy = (Account(network) for _ in range(3))
    plain = {"uri": author.post(langs=["de"]), "cid": CID}
    labels = {"$type": "com.atproto.label.defs#selfLabels", "values": [{"val": "porn"}]}
    shy.opt_out()
    others = [
        author.post(langs=["en"]),
        author.post(langs=["de"], reply={"root": plain, "parent": plain}),
        author.post(langs=["de"], labels=labels),
        shy.post(langs=["de"]),
    ]
    member.like(plain["uri"], *others)
    wait_for_index(network, others[-1])
    (tmp_path / "members.txt").write_text(member.did)
    send(home, start_jetstream(), sky.post("x"), accounts=tmp_path / "members.txt", languages=["de"])
    assert ids(home, "Post", "n.awaited") == set()
    assert [item["post"] for item in recommend(home, "anyone")["items"]] == [plain["uri"]]


def wait_for_index(network, post):
    """Waits until the AppView has a like of the post."""
    url = f"{network['appview']}/xrpc/app.bsky.feed.getLikes"
    eventually(lambda: httpx.get(url, params={"uri": post}, timeout=60).json()["likes"], 600)


def test_a_new_reader_gets_a_personal_feed(environment, home, network, start_jetstream, tmp_path):
    """With `-s` it prints how long that took."""
    reader, twin, stranger, *friends = (Account(network) for _ in range(28))
    feed = reader.publish(home)
    liked = [post for friend in friends for post in friend.create(sky.POST, *[{"text": "Old"}] * 20)]
    fresh, found = {friend.post() for friend in friends}, stranger.post()
    absent = (f"did:plc:{base64.b32encode(secrets.token_bytes(15)).decode().lower()}" for _ in range(475))
    reader.follow(*(friend.did for friend in friends), *absent)
    reader.like(*liked)
    twin.like(liked[-1], found)
    if "appview" in network:
        wait_for_index(network, found)
        fresh.add(found)
    server = Server(environment, tmp_path / "log", "--url", start_jetstream().url, command=("bluesky", "run"))

    def ask(token):
        return httpx.get(f"{server.url}/xrpc/{SKELETON}", params={"feed": feed}, headers=token, timeout=60)

    def posts():
        return {item["post"] for item in ask(token).json()["feed"]}

    try:
        eventually(lambda: "Following" in server.log.read_text())
        assert [
            ask(one).status_code for one in (reader.token(INTERACTIONS), reader.token(audience=twin.did))
        ] == [401] * 2
        token, began = reader.token(), time.perf_counter()
        assert posts() == set()
        eventually(lambda: time.sleep(0.1) or posts() & fresh)
        print(f"A personal page came after {time.perf_counter() - began:.1f} s.")
        eventually(lambda: recommended(server, reader) == fresh)
        assert sum(user == reader.did for user, _ in pairs(home, "FOLLOWS|LIKED")) == 1_000
    finally:
        server.stop()


def recommended(server, reader):
    return {item["post"] for item in server.page(reader.did, limit=100)["items"]}
