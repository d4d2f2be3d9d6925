"""A small checkout of a specification, with each of Arkret's conventions and no fault."""

import hashlib
import json

from support.harness import write

ARTIFACTS = "spec/v1/artifacts/"
KEYS, VECTORS, CLAUSES, OPERATIONS, CODES, SCHEMAS, KINDS, CONTRACT = (
    f"{ARTIFACTS}registry/{name}-registry.json"
    for name in (
        *("account-data-key", "vector", "normative-clause", "operation"),
        *("error-code", "schema", "event-kind", "contract"),
    )
)
MANIFEST = f"{ARTIFACTS}registry/registry-manifest.json"
NOTE, COMMON = (f"{ARTIFACTS}schemas/{name}.schema.json" for name in ("note", "common"))
FIXTURE = f"{ARTIFACTS}fixtures/note-fixture.json"
PROSE = "spec/v1/zh/models/account-data.md"
DRAFT = "https://json-schema.org/draft/2020-12/schema"

SECTION = """\
## 5. 写入 `Note`  与 **[CAS](x.md)**（normative）

每次写入 MUST 比较 revision。

### 5.1 Revision

ak.notes.v1:<id>, ak.vault.v1:<vault_key> and ak.account.inbox; see ak.vector.notes.cas.v1."""  # noqa: RUF001
TEXT = f"""\
---
title: Account data
---

# Account data

{SECTION}  \n
## 6. Fences

```sh
# not care
```
"""
SLUG = "5-写入-note--与-casnormative"


def sha256(text):
    return "sha256:" + hashlib.sha256(f"{text}\n".encode()).hexdigest()


def key_row(pattern, **more):
    return {
        "key_pattern": pattern,
        "status": "active",
        "storage": "encrypted_account_data",
        "writer_authorities": ["holder_event"],
        "holder_self_operations": ["put", "delete"],
        "write_event_kinds": ["ak.account_data.set"],
        "deletion_mode": "physical_delete",
        "description": "A row.",
        "source_refs": [PROSE],
    } | more


def files():
    kinds = [{"event_kind": "ak.account_data.set", "wire_scope": "actor_private_event"}]
    kinds += [{"event_kind": "ak.note.propose", "payload_schema_ref": "schemas/note.schema.json"}]
    operations = [
        {
            "operation_id": "ak.self.notes.resource.get.v1",
            "http": "GET /_arkret/self/notes/{id}",
            "response_schema_ref": "schemas/note.schema.json#/$defs/Note/properties/text",
        }
    ]
    registries = {
        KEYS: {
            "account_data_key_patterns": [
                key_row(
                    "ak.notes.v1:<id>",
                    encrypted_value_schema="schemas/note.schema.json",
                    source_intent={
                        "event_kind": "ak.note.propose",
                        "contract_ref": "contract-registry.json"
                        "#/event_kind_registry/writes/ak.note.propose",
                    },
                ),
                key_row(
                    "ak.vault.v1:<vault_key>",
                    holder_self_operations=["put"],
                    deletion_mode="value_tombstone",
                ),
                key_row(
                    "ak.account.inbox",
                    storage="plaintext_account_data",
                    plaintext_schema="ak.schema.note.v1",
                    writer_authorities=["station_cas"],
                    holder_self_operations=[],
                    write_event_kinds=[],
                ),
            ],
        },
        VECTORS: {
            "vectors": [
                {
                    "vector_id": "ak.vector.notes.cas.v1",
                    "status": "active",
                    "domain": "notes",
                    "source_refs": [PROSE, FIXTURE],
                    "applies_to_fixtures": ["note-fixture.json"],
                },
                {
                    "vector_id": "ak.vector.notes.later.v1",
                    "status": "reserved",
                    "scope": "universal",
                },
            ]
        },
        CLAUSES: {
            "clauses": [
                {
                    "clause_id": "AK-NC-001",
                    "status": "active",
                    "source_anchor": f"{PROSE}#{SLUG}",
                    "section_digest": sha256(SECTION),
                    "testability_grade": "vector",
                    "evidence_refs": ["ak.vector.notes.cas.v1"],
                },
                {
                    "clause_id": "AK-NC-007",
                    "source_anchor": f"{PROSE}#6-fences",
                    "section_digest": sha256("## 6. Fences\n\n```sh"),
                    "testability_grade": "audit",
                    "test_plan": "Read it.",
                },
            ]
        },
        OPERATIONS: {"operations": operations},
        CODES: {
            "codes": [
                {
                    "code": "not_found",
                    "http_status": 404,
                    "type_uri": "https://arkret.org/problems/not_found",
                    "normative_ref": "zh/models/account-data.md#51-revision",
                }
            ],
            "reason_codes": [{"code": "expired"}],
        },
        SCHEMAS: {
            "schemas": [{"schema_id": "ak.schema.note.v1", "file": "schemas/note.schema.json"}]
        },
        KINDS: {"event_kinds": kinds},
        CONTRACT: {
            "event_kind_registry": {"event_kinds": kinds, "writes": {"ak.note.propose": {}}},
            "operation_registry": {"operations": operations},
        },
        f"{ARTIFACTS}registry/runner-kind-registry.json": {
            "runner_kinds": [{"kind": "named_suite"}]
        },
    }
    listed = [
        {"name": name[27:-5], "file": name[len(ARTIFACTS) :], "value_set_evolution": "open"}
        for name in registries
    ]
    note = {
        "type": "object",
        "required": ["text"],
        "properties": {
            "text": {"type": "string", "pattern": "^[a-z]+$", "examples": ["hello"]},
            "at": {"$ref": "./common.schema.json#/$defs/timestamp"},
        },
        "additionalProperties": False,
    }
    case = {"schema_ref": "schemas/note.schema.json#/$defs/Note"}
    every = registries | {
        MANIFEST: {"registries": listed},
        NOTE: {
            "$schema": DRAFT,
            "$id": "https://arkret.org/v1/schemas/note.schema.json",
            "$defs": {"Note": note, "unused": {"minLength": 1}},
        },
        COMMON: {
            "$schema": DRAFT,
            "$id": "https://arkret.org/v1/schemas/common.schema.json",
            "$defs": {"timestamp": {"type": "string", "format": "date-time"}},
        },
        FIXTURE: {
            "profile": "ak.profile.core.v1",
            "runner": {"kind": "named_suite", "entrypoint": "ak.suite.notes.v1"},
            "covers_vectors": ["ak.vector.notes.cas.v1"],
            "schema_validation_cases": [
                {"name": "good", **case, "instance": {"text": "yes"}, "expect_valid": True},
                {"name": "bare", **case, "instance": {}, "expect_valid": False}
                | {"first_expected_error": "$: 'text' is a required property"},
            ],
        },
        f"{ARTIFACTS}profiles/conformance-profiles.json": {
            "profiles": {"ak.profile.core.v1": {"required_fixtures": ["note-fixture.json"]}}
        },
    }
    texts = {name: json.dumps(value, indent=2, ensure_ascii=False) for name, value in every.items()}
    return texts | {PROSE: TEXT}


def checkout(folder, *edits):
    """An edit is a file, a text in it, and what replaces that once. None removes the file."""
    texts = files()
    for name, old, new in edits:
        assert old is None or old in texts[name], old
        texts[name] = new if old is None else texts[name].replace(old, new, 1)
    for name, text in texts.items():
        if text is not None:
            write(folder, name, text)
    return folder


def assert_only_finding(findings, rule, file, blamed):
    lines = file.read_text(encoding="utf-8").split("\n")
    line = next(number for number, text in enumerate(lines, 1) if blamed in text)
    assert [(f.rule, f.file, f.line) for f in findings] == [(rule, str(file), line)], findings
    assert findings[0].source == lines[line - 1]


# A rule, the line that it blames, words of its message, and the edits of a newer checkout.
CHANGES = [
    ("breaking-change", '"codes"', "not_found is gone", *[(CODES, "not_found", "absent")] * 2),
    ("breaking-change", "410", "had http_status 404", (CODES, "404", "410")),
    ("breaking-change", "inactive", 'is now "inactive"', (KEYS, '"active"', '"inactive"')),
    ("breaking-change", "holder_self_op", 'lost "put"', (KEYS, '"put",', "")),
    ("breaking-change", "POST", "had http", (OPERATIONS, "GET", "POST"), (CONTRACT, "GET", "POST")),
    ("prose-changed", "### 5.1", "Review AK-NC-001", (PROSE, "; see", ". See")),
]
