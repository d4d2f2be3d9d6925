"""MLS as functions of values. Bytes are base64url, as on the wire, and a Group never changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from stationcheck.arkret.mls.helper import Helper
from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import DAY_MS, HOUR_MS, b64u, from_b64u, now_ms
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject

Psks = Sequence[tuple[str, str]]
"""Each external pre-shared key, after its id."""


class Spoil(StrEnum):
    """One value that a Commit, and the Welcome that comes with it, can have wrong."""

    COMMIT_SIGNATURE = "FramedContentTBS"
    LEAF_SIGNATURE = "LeafNodeTBS"
    GROUP_INFO_SIGNATURE = "GroupInfoTBS"
    CONFIRMATION_TAG = "confirmation_tag"
    MEMBERSHIP_TAG = "membership_tag"


@dataclass(frozen=True, repr=False)
class KeyPackage:
    public: str
    """The bare KeyPackage, in no MLSMessage."""
    init_key: str
    encryption_key: str
    signature_key: str


@dataclass(frozen=True)
class Group:
    """As one member has it."""

    state: str = field(repr=False)
    group_id: str
    epoch: int
    authenticator: str
    extensions: list[list[Any]]

    @property
    def binding(self) -> bytes | None:
        found = (from_b64u(data) for kind, data in self.extensions if kind == mls.BINDING)
        return next(found, None)


@dataclass(frozen=True)
class Founding:
    group: Group
    group_info: bytes
    tree: bytes


@dataclass(frozen=True)
class Transition:
    group: Group
    """The committer's, once the Commit is accepted."""
    commit: str
    welcome: str | None


@dataclass(frozen=True)
class Library:
    """Each method raises the helper's Invalid or Unavailable."""

    helper: Helper

    def key_package(self, actor: JsonObject, key: SigningKey) -> KeyPackage:
        made = self.helper.call(
            "key_package",
            identity=b64u(encode(actor)),
            seed=b64u(key.seed),
            public_key=b64u(key.public),
            extensions=_listed({mls.OFFERED: mls.CAPABILITIES}),
            supported=mls.EXTENSIONS,
            lifetime=[(now_ms() + later) // 1000 for later in (-HOUR_MS, 7 * DAY_MS)],
        )
        return KeyPackage(**made)

    def create(self, own: KeyPackage, group_id: str, binding: JsonObject) -> Founding:
        context = _context(binding)
        made = self.helper.call("create", own=vars(own), group_id=group_id, context=context)
        return Founding(_group(made), from_b64u(made["group_info"]), from_b64u(made["tree"]))

    def commit(
        self,
        group: Group,
        binding: JsonObject,
        add: Sequence[str] = (),
        remove: Sequence[bytes] = (),
        spoil: Spoil | None = None,
    ) -> Transition:
        """It adds KeyPackages, and removes the leaves with these signature keys."""
        changes = {"context": _context(binding), "add": add, "remove": [*map(b64u, remove)]}
        made = self.helper.call("commit", state=group.state, spoil=spoil, **changes)
        return Transition(_group(made), made["commit"], made["welcome"])

    def join(
        self, own: KeyPackage, welcome: str, tree: str | None = None, psks: Psks = ()
    ) -> Group:
        return _group(
            self.helper.call("join", own=vars(own), welcome=welcome, tree=tree, psks=psks)
        )

    def follow(self, group: Group, handshake: str, psks: Psks = ()) -> Group | None:
        """None if it removes this member."""
        made = self.helper.call("follow", state=group.state, message=handshake, psks=psks)
        return _group(made) if made["group"] else None

    def encrypt(self, group: Group, plaintext: bytes, aad: bytes) -> tuple[Group, str]:
        given = {"plaintext": b64u(plaintext), "aad": b64u(aad)}
        made = self.helper.call("encrypt", state=group.state, **given)
        return _group(made), made["message"]

    def decrypt(self, group: Group, message: str, aad: bytes) -> tuple[Group, bytes]:
        made = self.helper.call("decrypt", state=group.state, message=message, aad=b64u(aad))
        return _group(made), from_b64u(made["plaintext"])


SHARED = Library(Helper())
"""One process for all the groups that the runner and an adapter make."""


def _group(made: JsonObject) -> Group:
    return Group(**made["group"])


def _listed(extensions: Mapping[int, object]) -> list[tuple[int, str]]:
    return [(kind, b64u(mls.cbor(value))) for kind, value in extensions.items()]


def _context(binding: JsonObject) -> JsonObject:
    extensions = _listed({mls.BINDING: binding, mls.REQUIRED: mls.CAPABILITIES})
    return {"extensions": extensions, "required": mls.EXTENSIONS}
