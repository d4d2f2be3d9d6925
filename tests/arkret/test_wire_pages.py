"""The examples of the manual's pages on the wire, worked out again."""

import base64
import hashlib
import json
import re

from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.arkret.registry import CURSOR_REVOCATION_FEATURE, Channel, Op, Registry
from support.harness import CHECKOUT, SPEC

SYNC = (CHECKOUT / "docs/wire-sync.md").read_text(encoding="utf-8")


def test_the_draft_key_follows_from_the_pages_recipe_and_is_the_runners():
    rows = re.findall(r"^\| `\w+_id` \| `(ak\.agent-draft\S+)` \| `(\S+)` \|$", SYNC, re.MULTILINE)
    digests = (hashlib.sha256(f"{domain}\n{text}".encode()).digest() for domain, text in rows)
    parts = (base64.urlsafe_b64encode(each).decode().rstrip("=") for each in digests)
    key = ":".join(["ak.agent.draft.v1", *parts])
    assert (len(key), key) == (105, draft_key(*(text for _, text in rows)))
    assert f"\n{key}\n" in SYNC


def test_the_empty_baseline_is_valid_and_whole():
    (block,) = re.findall(r"```ndjson\n(.*?)```", SYNC, re.DOTALL)
    frames = [json.loads(each) for each in re.split(r"\n(?=\{)", block)]
    schema = Registry(SPEC).operations[Op.SUBSCRIBE].response
    assert [schema.violation(frame) for frame in frames] == [None, None]
    assert frames[0]["baseline"]["completed_channels"] == list(Channel)


def test_it_names_the_feature_that_offers_revocation():
    assert f"`{CURSOR_REVOCATION_FEATURE}`" in SYNC
