"""Jetstream messages, written by hand in the shape of wire version 1."""

from datetime import UTC, datetime

T0 = 1_690_000_000
LIKE, REPOST = "app.bsky.feed.like", "app.bsky.feed.repost"
POST, FOLLOW, BLOCK = "app.bsky.feed.post", "app.bsky.graph.follow", "app.bsky.graph.block"
OPT_OUT = "app.bsky.actor.contentVisibilityDeclaration"


def did(name):
    return f"did:plc:{name}"


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def tid(seconds):
    number = seconds * 1_000_000 << 10
    return "".join("234567abcdefghijklmnopqrstuvwxyz"[number >> shift & 31] for shift in range(60, -1, -5))


def uri(name, seconds=T0):
    return f"at://{did(name)}/{POST}/{tid(seconds)}"


def message(name, kind, at=T0, **body):
    return {"did": did(name), "time_us": round(at * 1_000_000), "kind": kind, kind: body}


def create(name, collection, key, at=T0, **record):
    record = {"$type": collection, "createdAt": iso(at), **record}
    return message(name, "commit", at, operation="create", collection=collection, rkey=key, record=record)


def delete(name, collection, key, at=T0):
    return message(name, "commit", at, operation="delete", collection=collection, rkey=key)


def post(name, at=T0, text="Hello", **record):
    return create(name, POST, tid(at), at, text=text, **record)


def like(name, subject, key="k1", at=T0, collection=LIKE, **record):
    return create(name, collection, key, at, subject={"uri": subject, "cid": "bafy"}, **record)


def follow(name, target, key="k1", at=T0, collection=FOLLOW):
    return create(name, collection, key, at, subject=did(target))


def opt_out(name, at=T0):
    return create(name, OPT_OUT, "self", at, hideFromAlgorithmicRecommendations=True)


def account(name, status=None, at=T0):
    return message(name, "account", at, active=status is None, **({"status": status} if status else {}))


def in_v2(one, seq):
    kind = one["kind"]
    payload = {
        "$type": f"network.bsky.jetstream.subscribeEvents#{kind}",
        "seq": seq,
        "did": one["did"],
        "time": iso(one["time_us"] / 1e6),
    }
    return {"$type": "message", "payload": payload | (one[kind] if kind == "commit" else {kind: one[kind]})}
