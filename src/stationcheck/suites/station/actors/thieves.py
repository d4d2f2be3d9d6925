"""What can be made of a device's overheard requests, without the key of its DPoP proofs."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.arkret.protocol.signing import SigningKey, jws_segment
from stationcheck.jsondata import parse_json
from stationcheck.suites.station.actors.sessions import NOBODY, Session
from stationcheck.suites.station.model.traffic import Caller

Headers = dict[str, str]
Sign = Callable[..., Headers]
"""Gives the right headers for the request at hand. Keywords replace what they are made of."""


@dataclass
class _Altered(Session):
    """It answers a nonce challenge as any session does, so that no challenge is the refusal."""

    alter: Callable[[Sign], Headers] = lambda sign: sign()

    def headers(self, method: str, url: str, now_ms: int) -> Headers:
        return self.alter(partial(super().headers, method=method, url=url, now_ms=now_ms))


def altered(
    session: Session, alter: Callable[[Sign], Headers], caller: Caller | None = NOBODY
) -> Session:
    return _Altered(session.token, session.proof_key, session.nonce, caller, alter)


def overhearing(session: Session) -> tuple[Session, Session]:
    """The same session, and one that repeats the last headers which that has sent."""
    sent = Headers()

    def keep(sign: Sign) -> Headers:
        sent.update(sign())
        return sent

    return altered(session, keep, session.caller), altered(
        Session(session.token, None), lambda _: sent
    )


def _with_authorization(session: Session, authorization: str) -> Session:
    return altered(session, lambda sign: sign() | {"Authorization": authorization})


def _forged(session: Session, alg: str | None, signature: Callable[[bytes], bytes]) -> Session:
    """Its proofs name the right public key, and have the right claims."""

    def forge(sign: Sign) -> Headers:
        headers = sign()
        header, claims, _ = headers["DPoP"].split(".")
        if alg:
            header = jws_segment(parse_json(from_b64u(header)) | {"alg": alg})
        signed = f"{header}.{claims}"
        return headers | {"DPoP": f"{signed}.{b64u(signature(signed.encode()))}"}

    return altered(session, forge)


def _with_public_key_as_secret(stolen: Session, _: Session) -> Session:
    assert stolen.proof_key
    secret = stolen.proof_key.public
    return _forged(stolen, "HS256", lambda signed: hmac.digest(secret, signed, "sha256"))


THEFTS: dict[str, Callable[[Session, Session], Session]] = {
    "no proof": lambda stolen, _: _with_authorization(
        Session(stolen.token, None), f"DPoP {stolen.token}"
    ),
    "the Bearer scheme": lambda stolen, _: Session(stolen.token, None),
    "the Bearer scheme and a proof by another key": lambda stolen, _: _with_authorization(
        Session(stolen.token, SigningKey.generate()), f"Bearer {stolen.token}"
    ),
    "a proof by another key": lambda stolen, _: Session(stolen.token, SigningKey.generate()),
    "a proof by another session's key": lambda stolen, own: Session(stolen.token, own.proof_key),
    "another session's own proof": lambda stolen, own: _with_authorization(
        own, f"DPoP {stolen.token}"
    ),
    "a proof with a bad signature": lambda stolen, _: _forged(stolen, None, lambda _: bytes(64)),
    'a proof with alg "none"': lambda stolen, _: _forged(stolen, "none", lambda _: b""),
    "an HMAC under the public key as proof": _with_public_key_as_secret,
}
"""Each takes the stolen session, and one of the thief's own."""
