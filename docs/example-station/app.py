"""An app for the tutorial: two windows change one setting, so the second meets a conflict."""

import json
import secrets
import sys
import tempfile
from base64 import urlsafe_b64decode
from pathlib import Path

from stationcheck.arkret.client import DELETE, Client, Identity, Keyring

KEY = "ak.client.ui_state"

login = json.loads(Path("login.json").read_text(encoding="utf-8"))
session = login["session"]
identity = Identity(
    sys.argv[1],
    login["account_id"],
    login["verification_method"],
    login["control_realm_id"],
    urlsafe_b64decode(login["signing_key"] + "=="),
    session["grant"],
    urlsafe_b64decode(session["proof_key"] + "=="),
)
keyring = Keyring(secrets.token_bytes(32))

with (
    tempfile.TemporaryDirectory() as folder,
    Client(f"{folder}/one.db", identity, keyring, print) as one,
    Client(f"{folder}/two.db", identity, keyring, print) as two,
):
    one.edit(KEY, lambda value: (value or {}) | {"theme": "dark"})
    two.edit(KEY, lambda value: (value or {}) | {"font": "large"})
    print("saved", two.account_data()[KEY].value)
    two.edit(KEY, lambda _: DELETE)
