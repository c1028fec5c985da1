"""Accounts with keys of their own, which sign tokens as their servers would."""

import base64
import json
import time

from atproto_crypto.did import format_multikey
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

SERVICE, FEED = "did:web:feed.test", "at://did:plc:publisher/app.bsky.feed.generator/simgraph"
SKELETON, INTERACTIONS = "app.bsky.feed.getFeedSkeleton", "app.bsky.feed.sendInteractions"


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

    def token(self, header=(), form=min, **claims):
        claims = {"iss": self.did, "aud": SERVICE, "exp": int(time.time()) + 600, "lxm": SKELETON} | claims
        signed = f"{encoded({'typ': 'JWT', 'alg': self.algorithm, **dict(header)})}.{encoded(claims)}"
        r, s = utils.decode_dss_signature(self.key.sign(signed.encode(), ec.ECDSA(hashes.SHA256())))
        signature = r.to_bytes(32) + form(s, self.key.curve.group_order - s).to_bytes(32)
        return f"Bearer {signed}.{encoded(signature)}"
