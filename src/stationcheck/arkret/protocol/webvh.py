"""The entries of a did:webvh log."""

from stationcheck.arkret.protocol.canonical import decode, digest_of, encode
from stationcheck.arkret.protocol.did_documents import normalized
from stationcheck.arkret.protocol.encoding import b58, from_b64u, sha256, timestamp
from stationcheck.arkret.protocol.ids import did_key, multihash, multikey
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject

METHOD = "did:webvh:1.0"
SCID = "{SCID}"
"""Stands for the self-certifying id, until that is known."""


def inception(document: JsonObject, root: SigningKey, next_root: bytes, at_ms: int) -> JsonObject:
    """The signed entry. The document's DID has `SCID` in it, which its `state` has filled."""
    entry = preliminary(document, multikey(root.public), multikey(next_root), at_ms)
    return _signed(finalized(entry), root)


def successor(
    last: JsonObject, document: JsonObject, root: SigningKey, next_root: bytes, at_ms: int
) -> JsonObject:
    """`root` is the key to which the last entry has committed."""
    entry = preliminary(document, multikey(root.public), multikey(next_root), at_ms)
    entry["parameters"]["scid"] = last["parameters"]["scid"]
    number = int(last["versionId"].partition("-")[0]) + 1
    return _signed(_numbered(entry | {"versionId": last["versionId"]}, number), root)


def _signed(entry: JsonObject, root: SigningKey) -> JsonObject:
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
    return _numbered(filled, 1)


def _numbered(entry: JsonObject, number: int) -> JsonObject:
    """It comes with its predecessor's versionId, which for the first is the SCID."""
    return entry | {"versionId": f"{number}-{multihash(sha256(encode(entry)))}"}


def resolution(entry: JsonObject) -> JsonObject:
    """How Arkret names the newest entry of a log."""
    did, head = entry["state"]["id"], digest_of(entry)
    return {"did": did, "method_history_head": head, "version_id": entry["versionId"]}


def binding_evidence(entry: JsonObject) -> JsonObject:
    """For a log without witnesses that ends in this entry."""
    proof = {
        "kind": "webvh_log",
        "history_head": digest_of(entry),
        "witnesses": [],
        "witness_proofs_digest": digest_of([]),
    }
    return {
        "kind": "ak.did.binding_evidence.v1",
        "method": "webvh",
        "document_digest": digest_of(normalized(entry["state"])),
        "method_proofs": [proof],
    }


def key_method(public_key: bytes) -> str:
    """The verification method by which a bare key signs."""
    return f"{did_key(public_key)}#{multikey(public_key)}"
