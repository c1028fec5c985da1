"""An invented Jetstream capture, with the real network's mix of messages and their real size."""

import base64
import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import orjson

from simgraph.files.platforms.jetstream import LINK_IN, POSTS

# As counted in the capture that Jetstream's own tests use.
MIX = {"like": 105, "post": 17, "repost": 15, "follow": 6, "undo": 3, "block": 1, "delete": 1}
COLLECTIONS = {name.rpartition(".")[2]: name for name in (*LINK_IN, POSTS)}
MESSAGES_A_SECOND = 500
WORDS = ("light", "over", "the", "harbour", "this", "morning", "was", "#photography", "worth", "a", "walk")
_CID = "bafyrei" + "a" * 52


def capture(count: int) -> Iterator[bytes]:
    """Yield `count` messages that end now.

    Half of the shares go to posts from before the capture, as in a stream's first day.
    """
    chance = random.Random(0)
    start = time.time_ns() // 1000 - count * 1_000_000 // MESSAGES_A_SECOND
    users = [
        f"did:plc:{base64.b32encode(chance.randbytes(15)).decode().lower()}" for _ in range(count // 3 + 1)
    ]
    older = [(chance.choice(users), tid(start - chance.randrange(10**11))) for _ in range(count // 5 + 1)]
    posts = older[:1]
    links: list[tuple[str, str, str]] = []

    def skewed(among: list[Any]) -> Any:
        return among[int(len(among) * chance.random() ** 3)]

    def subject() -> dict[str, str]:
        author, key = skewed(chance.choice((older, posts)))
        return {"cid": _CID, "uri": f"at://{author}/{POSTS}/{key}"}

    for place, kind in enumerate(chance.choices(list(MIX), list(MIX.values()), k=count)):
        micros = start + place * 1_000_000 // MESSAGES_A_SECOND
        user, key = skewed(users), tid(micros)
        if kind == "undo":
            yield _message(micros, *(chance.choice(links) if links else (user, key, "like")))
        elif kind == "delete":
            yield _message(micros, *chance.choice(posts), "post")
        elif kind == "post":
            reply = {"reply": {"parent": subject(), "root": subject()}} if chance.random() < 0.45 else {}
            text = " ".join(chance.choices(WORDS, k=20))
            yield _message(micros, user, key, kind, {"text": text, "langs": ["en"], **reply})
            posts.append((user, key))
        else:
            target = subject() if kind in ("like", "repost") else skewed(users)
            yield _message(micros, user, key, kind, {"subject": target})
            links.append((user, key, kind))


def _message(micros: int, user: str, key: str, kind: str, record: dict[str, Any] | None = None) -> bytes:
    collection = COLLECTIONS[kind]
    commit: dict[str, Any] = {"rev": key, "operation": "delete", "collection": collection, "rkey": key}
    if record:
        record |= {"$type": collection, "createdAt": datetime.fromtimestamp(micros / 1e6, UTC)}
        commit |= {"operation": "create", "record": record, "cid": _CID}
    return orjson.dumps({"did": user, "time_us": micros, "kind": "commit", "commit": commit})


def tid(micros: int) -> str:
    """Encode a time as an atproto record key."""
    return "".join(
        "234567abcdefghijklmnopqrstuvwxyz"[micros << 10 >> shift & 31] for shift in range(60, -1, -5)
    )
