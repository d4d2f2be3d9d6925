"""Known answers for the keys that are derived from an MLS exporter secret (RFC 9420 §8.5)."""

import hmac
import unicodedata

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import sha256
from stationcheck.jsondata import JsonObject


def _inputs(*names: str) -> tuple[str, ...]:
    return tuple(name if name.startswith("expected.") else f"input.{name}" for name in names)


NONCE_INPUTS = _inputs("counter", "aead_nn")
SIGNAL_INPUTS = _inputs(
    *("exporter_secret_hex", "realm_id_utf8", "signal_root_label", "signal_label", "aead_nk"),
    *("sender_domain_kind", "verified_sender_domain_utf8", "aead_profile"),
    "expected.peer_verified_sender_domain_utf8",
)
ROUTING_INPUTS = _inputs(
    *("exporter_secret_hex", "realm_id_utf8", "routing_root_label", "expand_with_label"),
    *("effective_scope", "target_ref", "routing_window"),
)
NO_PART_OF_A_KEY = (
    "expected.forced_equal_nonce_hex",
    "expected.cross_sender_equality.sender_a",
    "expected.cross_sender_equality.sender_b",
    "expected.cross_sender_equality.same_scope_target_window_epoch_and_emoji",
)

_HASH_BYTES = 32
_LONGEST_NONCE = 64


def _sized(data: bytes) -> bytes:
    """Behind its length, in as few bytes as §2.1.2 allows."""
    size = len(data)
    return (size.to_bytes(1) if size < 0x40 else (0x4000 | size).to_bytes(2)) + data


def _info(label: str, context: bytes, length: int) -> bytes:
    return length.to_bytes(2) + _sized(f"MLS 1.0 {label}".encode()) + _sized(context)


def _expand(secret: bytes, label: str, context: bytes, length: int = _HASH_BYTES) -> bytes:
    return HKDFExpand(SHA256(), length, _info(label, context, length)).derive(secret)


def _exported(given: JsonObject, label: str) -> bytes:
    derived = _expand(bytes.fromhex(given["exporter_secret_hex"]), given[label], b"")
    return _expand(derived, "exported", sha256(given["realm_id_utf8"].encode()))


def counter_nonce(given: JsonObject) -> JsonObject:
    nonce = given["counter"].to_bytes(min(given["aead_nn"], _LONGEST_NONCE))
    return {
        "input.encoding": "I2OSP(counter, AEAD.Nn)",
        "expected.nonce_hex": nonce.hex(),
        "expected.high_order_zero_bytes": len(nonce) - len(nonce.lstrip(b"\0")),
    }


def signal_key(given: JsonObject) -> JsonObject:
    root, label = _exported(given, "signal_root_label"), given["signal_label"]
    sender = given["verified_sender_domain_utf8"].encode()
    peer = given["expected"]["peer_verified_sender_domain_utf8"].encode()
    own, other = (_expand(root, label, each, given["aead_nk"]) for each in (sender, peer))
    return {
        "input.verified_sender_domain_hex": sender.hex(),
        "expected.signal_root_hex": root.hex(),
        "expected.signal_expand_with_label_info_hex": _info(label, sender, len(own)).hex(),
        "expected.signal_key_hex": own.hex(),
        "expected.peer_signal_key_hex": other.hex(),
        "expected.same_raw_aead_key": own == other,
    }


def routing_tag(given: JsonObject) -> JsonObject:
    root = _exported(given, "routing_root_label")
    context = encode({n: given[n] for n in ("effective_scope", "target_ref", "routing_window")})
    key = _expand(root, given["expand_with_label"], context)
    emoji, tags = [], []
    for points in (each["source_codepoints"] for each in given["emoji_cases"]):
        text = "".join(chr(int(point.removeprefix("U+"), 16)) for point in points)
        normal = unicodedata.normalize("NFC", text).encode()
        emoji.append({"source_codepoints": points, "nfc_utf8_hex": normal.hex()})
        tags.append(hmac.digest(key, normal, "sha256").hex())
    return {
        "input.routing_root_hex": root.hex(),
        "input.routing_context_canonical_json": context.decode(),
        "input.emoji_cases": emoji,
        "expected.routing_hmac_key_hex": key.hex(),
        "expected.tags_hex": tags,
        "expected.cross_sender_equality.tag_hex_for_both": tags[-1],
    }
