"""The first entry of a did:webvh log."""

from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import b58, from_b64u, sha256, timestamp
from stationcheck.arkret.protocol.ids import did_key, multihash, multikey
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject

METHOD = "did:webvh:1.0"
SCID = "{SCID}"
"""Stands for the self-certifying id, until that is known."""


def inception(document: JsonObject, root: SigningKey, next_root: bytes, at_ms: int) -> JsonObject:
    """The signed entry. The document's DID has `SCID` in it, which the entry's `state` fills."""
    entry = finalized(preliminary(document, multikey(root.public), multikey(next_root), at_ms))
    proof = {
        "type": "DataIntegrityProof",
        "cryptosuite": "eddsa-jcs-2022",
        "verificationMethod": key_method(root.public),
        "proofPurpose": "assertionMethod",
    }
    signature = from_b64u(root.sign(sha256(encode(proof)) + sha256(encode(entry))))
    return entry | {"proof": [proof | {"proofValue": f"z{b58(signature)}"}]}


def preliminary(document: JsonObject, root: str, next_root: str, at_ms: int) -> JsonObject:
    return {
        "versionId": SCID,
        "versionTime": timestamp(at_ms // 1000 * 1000).replace(".000", ""),
        "parameters": {
            "method": METHOD,
            "scid": SCID,
            "updateKeys": [root],
            "nextKeyHashes": [multihash(sha256(next_root.encode()))],
        },
        "state": document,
    }


def finalized(entry: JsonObject) -> JsonObject:
    """A preliminary entry with its SCID and its versionId, and as yet no proof."""
    data = encode(entry)
    filled: JsonObject = decode(data.replace(SCID.encode(), multihash(sha256(data)).encode()))
    return filled | {"versionId": first_version_id(filled)}


def first_version_id(entry: JsonObject) -> str:
    hashed = {name: value for name, value in entry.items() if name != "proof"}
    return f"1-{multihash(sha256(encode(hashed | {'versionId': entry['parameters']['scid']})))}"


def key_method(public_key: bytes) -> str:
    """The verification method by which a bare key signs."""
    return f"{did_key(public_key)}#{multikey(public_key)}"
