"""Installs ts-mls into this Python environment, and tells whether it is there."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from stationcheck.errors import UsageError

COMMAND = "stationcheck install mls"

_PACKAGES = {
    "ts-mls": "1.6.4",
    "@hpke/common": "1.13.0",
    "@hpke/core": "1.9.0",
    "@noble/ciphers": "2.1.1",
    "@noble/hashes": "2.5.1",
}
# Each Arkret Commit changes the GroupContext's extensions. RFC 9420 then wants a path (§17.4),
# encrypted under the new extensions (§12.4.1). This release of ts-mls does neither.
_CORRECTIONS = (
    (
        "clientState.js",
        "const needsUpdatePath = ",
        "const needsUpdatePath = grouped.group_context_extensions.length > 0 || ",
    ),
    (
        "createCommit.js",
        "state.groupContext, state.signaturePrivateKey, cipherSuite, excludeNodes)",
        "{ ...state.groupContext, extensions: res.additionalResult.extensions?.length"
        " ? res.additionalResult.extensions : state.groupContext.extensions },"
        " state.signaturePrivateKey, cipherSuite, excludeNodes)",
    ),
)
_RECEIPT = json.dumps({"format": 1, "packages": _PACKAGES, "corrections": _CORRECTIONS})


def folder() -> Path:
    return Path(sys.prefix, "share", "stationcheck", "mls")


def modules() -> Path:
    return folder() / "node_modules" / "ts-mls" / "dist" / "src"


def _is_installed() -> bool:
    """What another release has installed does not count."""
    receipt = folder() / "installed.json"
    return receipt.is_file() and receipt.read_bytes() == _RECEIPT.encode() and modules().is_dir()


def lack() -> str | None:
    """Why no group can be made here."""
    if not _is_installed():
        return f"the MLS extra is missing, which `{COMMAND}` installs"
    if not shutil.which("node"):
        return f"Node.js is missing, on which the extra of `{COMMAND}` runs"
    return None


def install() -> None:
    npm, target = shutil.which("npm"), folder()
    if not npm or not shutil.which("node"):
        raise UsageError("MLS takes Node.js 20.19 or later, with npm, on the PATH.")
    if _is_installed():  # and perhaps in use by a run
        return
    try:
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        (target / "package.json").write_text(json.dumps({"dependencies": _PACKAGES}))
        quietly = ("--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund")
        if subprocess.run([npm, "install", "--engine-strict", *quietly], cwd=target).returncode:
            raise UsageError("npm could not install ts-mls. It has said why above.")
        for name, wrong, right in _CORRECTIONS:
            _correct(modules() / name, wrong, right)
        (target / "installed.json").write_text(_RECEIPT)
    except OSError as error:
        raise UsageError(f"Cannot install into {target}: {error.strerror}.") from None


def _correct(file: Path, wrong: str, right: str) -> None:
    text = file.read_text(encoding="utf-8")
    if text.count(wrong) != 1:
        raise UsageError(f"{file} is not that of ts-mls {_PACKAGES['ts-mls']}.")
    file.write_text(text.replace(wrong, right), encoding="utf-8")
