"""A cursor is the rest of a ranking, signed: any server can go on from it, and none keeps anything."""

import base64
import hmac

import numpy as np

from simgraph.engine.engine import FeedOptions
from simgraph.errors import InvalidInputError
from simgraph.models.posts import Scored
from simgraph.network.window import Window

_ENTRY = np.dtype([("fingerprint", "<u8"), ("score", "<f4")])
_FORMAT = 3  # is signed too, so that a cursor with other entries is refused
_SIGNATURE_BYTES = 16


def to_cursor(secret: bytes, user: str, options: FeedOptions, rest: Scored, window: Window) -> str:
    """Pack the rest of a ranking into a cursor that is signed for this user."""
    entries = np.empty(len(rest.posts), _ENTRY)
    entries["fingerprint"] = window.fingerprints.take(rest.posts)
    entries["score"] = rest.scores
    # Only whether all that is left is filler matters, so it is enough to know where that begins.
    is_wanted = np.ones(len(entries), np.bool_) if rest.is_filler is None else ~rest.is_filler
    wanted = len(entries) - int(is_wanted[::-1].argmax()) if is_wanted.any() else 0
    body = f"{options.feed} {options.model or ''} {wanted}:".encode() + entries.tobytes()
    return base64.urlsafe_b64encode(_signature(secret, user, body) + body).rstrip(b"=").decode()


def from_cursor(secret: bytes, user: str, cursor: str, window: Window) -> tuple[str, str | None, Scored]:
    """Verify a cursor, and return its feed, its model, and the posts of its ranking that are still live."""
    try:
        signed = base64.urlsafe_b64decode(cursor + "==")
    except ValueError:
        signed = b""
    signature, body = signed[:_SIGNATURE_BYTES], signed[_SIGNATURE_BYTES:]
    if not hmac.compare_digest(signature, _signature(secret, user, body)):
        raise InvalidInputError("cursor: not one that was given for this user. Start again without it.")
    header, _, packed = body.partition(b":")
    feed, model, wanted = header.decode().split(" ")
    entries = np.frombuffer(packed, _ENTRY)
    posts = np.array(
        [window.by_fingerprint.get(found, -1) for found in entries["fingerprint"].tolist()], np.int32
    )
    rest = Scored(posts, entries["score"].astype(np.float64), is_filler=np.arange(len(posts)) >= int(wanted))
    return feed, model or None, rest.part(posts >= 0)


def _signature(secret: bytes, user: str, body: bytes) -> bytes:
    return hmac.digest(secret, f"{_FORMAT}:{len(user)}:{user}".encode() + body, "sha256")[:_SIGNATURE_BYTES]
