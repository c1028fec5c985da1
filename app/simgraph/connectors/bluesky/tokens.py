"""The checks of the token with which a reader's server vouches for the reader."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from atproto_core.exceptions import AtProtocolError
from atproto_crypto.algs import ALGORITHM_TO_CLASS
from atproto_crypto.did import parse_did_key
from atproto_server.auth.jwt import JwtPayload, decode_jwt_payload, parse_jwt
from cachetools import LRUCache

from simgraph.connectors.bluesky.directory import Directory
from simgraph.connectors.bluesky.fetching import FetchError
from simgraph.files.platforms.entries import MALFORMED, Document
from simgraph.files.platforms.jetstream import DID
from simgraph.units import DAY

_ALGORITHMS = ("ES256K", "ES256")
_OTHER_USES = ("at+jwt", "refresh+jwt", "dpop+jwt")
_MAX_TOKEN_LENGTH = 4_096
_LEEWAY_SECONDS = 5

_FRESH_SECONDS, _KEPT_SECONDS, _RETRY_SECONDS = 3600, DAY, 10
_MOST_KEYS, _MOST_FETCHES = 50_000, 64


class TokenError(Exception):
    """A refused token. Its message says why."""


class Tokens:
    """A verifier of the service tokens that are addressed to this feed generator."""

    def __init__(self, service_did: str, keys: Keys) -> None:
        self._audiences, self._keys = (service_did, f"{service_did}#bsky_fg"), keys

    async def reader_of(self, authorization: str, method: str) -> str | None:
        """Verify a token and return the DID that signed it, or None if that DID's key cannot be fetched.

        All that needs no key is checked before one is fetched.
        """
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or len(token) > _MAX_TOKEN_LENGTH:
            raise TokenError("Send a token as `Authorization: Bearer JWT`.")
        try:
            payload, signed, header, signature = parse_jwt(token)
            issuer = self._issuer(header, decode_jwt_payload(payload), method)
            for renew in False, True:
                if (key := await self._keys.key_of(issuer, renew=renew)) is None:
                    return None
                if _is_signed_with(key, signed, signature):
                    return issuer
        except (AtProtocolError, *MALFORMED) as error:
            raise TokenError(f"The token is not valid: {error!s:.100}") from None
        raise TokenError("The token is not signed with its issuer's key.")

    def _issuer(self, header: Document, claims: JwtPayload, method: str) -> str:
        """Check a token's claims. The time of issue is not among them, since clocks differ."""
        if header.get("alg") not in _ALGORITHMS or str(header.get("typ")).lower() in _OTHER_USES:
            raise TokenError("The token is not a service token.")
        if claims.aud not in self._audiences:
            raise TokenError(f"The token is not for {self._audiences[0]}.")
        if getattr(claims, "lxm", None) != method:
            raise TokenError(f"The token is not for {method}.")
        if (claims.exp or 0) <= time.time() - _LEEWAY_SECONDS:
            raise TokenError("The token has expired, or has no expiry.")
        if not DID.fullmatch(claims.iss or ""):
            raise TokenError("The token's issuer is not a DID.")
        return str(claims.iss)


def _is_signed_with(key: str, signed: bytes, signature: bytes) -> bool:
    """Verify a signature in either of its two forms. atproto takes only the low one, and Bluesky both."""
    parsed = parse_did_key(key)
    algorithm, s = ALGORITHM_TO_CLASS[parsed.jwt_alg](), int.from_bytes(signature[32:])
    low = signature[:32] + min(s, algorithm.curve_order - s).to_bytes(32)
    return len(signature) == len(low) and bool(algorithm.verify_signature(parsed.key_bytes, signed, low))


@dataclass
class _Known:
    key: str | None = None
    fetched_at: float = -math.inf
    failed_at: float = -math.inf  # of the latest fetch, if it failed
    renewed_at: float = -math.inf
    fetching: asyncio.Task[None] | None = None


class Keys:
    """Signing keys by DID. Anyone can name any DID, so failures are cached too and fetches are bounded."""

    def __init__(self, directory: Directory, clock: Callable[[], float] = time.monotonic) -> None:
        self._directory, self._clock = directory, clock
        self._known: LRUCache[str, _Known] = LRUCache(_MOST_KEYS)
        self._fetches = 0

    async def key_of(self, did: str, *, renew: bool) -> str | None:
        """Return a DID's signing key, or None if it cannot be had. An old one serves while fetches fail.

        `renew` fetches it again, unless that was just done, and takes no old one.
        """
        now, known = self._clock(), self._known.setdefault(did, _Known())
        is_due = now - known.fetched_at >= _FRESH_SECONDS or (
            renew and now - known.renewed_at >= _RETRY_SECONDS
        )
        if is_due and not known.fetching and now - known.failed_at >= _RETRY_SECONDS:
            if self._fetches < _MOST_FETCHES:
                self._fetches += 1
                known.fetching = asyncio.create_task(self._fetch(did, known))
                known.renewed_at = now if renew else known.renewed_at
            elif renew:
                return None
        if known.fetching:
            await asyncio.shield(known.fetching)
        is_doubtful = renew and known.failed_at > -math.inf
        return None if is_doubtful or now - known.fetched_at >= _KEPT_SECONDS else known.key

    async def _fetch(self, did: str, known: _Known) -> None:
        try:
            known.key = (await self._directory.document_of(did)).get_did_key()
            known.fetched_at, known.failed_at = self._clock(), -math.inf
        except (FetchError, AtProtocolError, *MALFORMED):
            known.failed_at = self._clock()
        finally:
            known.fetching, self._fetches = None, self._fetches - 1
