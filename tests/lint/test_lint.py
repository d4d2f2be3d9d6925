"""Each rule on a checkout with one thing broken, and each convention raising nothing."""

import json
import re
import shutil

import pytest

from stationcheck.lint.linting import lint
from stationcheck.lint.rules import RULES
from support.harness import CHECKOUT, SPEC, write
from support.outside import outside
from support.spec_checkout import (
    ARTIFACTS,
    CHANGES,
    CLAUSES,
    CODES,
    COMMON,
    CONTRACT,
    DRAFT,
    FIXTURE,
    KEYS,
    KINDS,
    MANIFEST,
    NOTE,
    OPERATIONS,
    PROSE,
    SCHEMAS,
    SLUG,
    VECTORS,
    assert_only_finding,
    checkout,
    files,
)

ROW = '"description": "A row.",'
UNUSED = '"minLength": 1'
HOLDER, NO_KINDS = '"holder_event"\n', '"write_event_kinds": []'
VAULT = '"ak.vault.v1:<vault_key>"'
UPSTREAMS_VECTOR = (
    '{"vector_id": "ak.vector.account_data.cas_convergence.v1", "scope": "universal"}'
)
ONLY_PUT = '"put"\n'
PRIMITIVE = {
    "version": 2,
    "transcript": "t",
    "tombstone_rules": "t",
    "vector": "ak.vector.notes.cas.v1",
}


def merging(**changes):
    return f'"merge_primitive": {json.dumps(PRIMITIVE | changes)},'


def mentioned(pattern):
    return PROSE, "# Account data\n", f"# Account data\n{pattern}\n"


# The rule, a text on the line to blame (which stands in the first edit's file), and the edits.
BROKEN = [
    ("syntax", "NaN", (CODES, "404", "NaN")),
    ("syntax", '"$defs": 1', (COMMON, '"$defs": {', '"$defs": 1, "$defs": {')),
    ("registry-shape", "reason_codes", (CODES, '"reason_codes": [', '"reason_codes": 1, "x": [')),
    ("AD-5.4-1", "holder_evnt", (KEYS, HOLDER, '"holder_event", "holder_evnt"\n')),
    ("AD-5.4-1", '"PUT"', (KEYS, '"put",', '"PUT",')),
    ("AD-5.4-1", '"put", "put"', (KEYS, '"put",', '"put", "put",')),
    ("AD-5.4-1", "logical", (KEYS, "physical_delete", "logical")),
    ("AD-5.4-1", "    {", (KEYS, '"holder_self_operations"', '"self_operations"')),
    ("AD-5.4-2", "local_only", (KEYS, "plaintext_account_data", "local_only")),
    ("AD-5.4-2", '_schema": ""', (KEYS, "ak.schema.note.v1", "")),
    ("AD-5.4-2", '["ak.note', (KEYS, NO_KINDS, '"write_event_kinds": ["ak.note.propose"]')),
    ("AD-5.4-3", '"x": [', (KEYS, '"write_event_kinds": [', f'{NO_KINDS}, "x": [')),
    ("AD-5.4-3", NO_KINDS, (KEYS, '"station_cas"', '"station_cas", "holder_event"')),
    ("AD-5.4-4", "hlc_lww", (KEYS, ROW, '"merge_primitive": "hlc_lww",')),
    ("AD-5.4-4", "merge_", (KEYS, ROW, merging(vector="ak.vector.notes.later.v1"))),
    ("AD-5.4-5", "CAS/LWW", (KEYS, "A row.", "Merged by CAS/LWW.")),
    ("AD-5.3-5", '"put", "delete"', (KEYS, ONLY_PUT, '"put", "delete"\n')),
    ("AD-5.1-11", '["put"]', (KEYS, 'operations": []', 'operations": ["put"]')),
    ("key-event-kind", "write_event_kinds", (KEYS, "ak.account_data.set", "ak.note.propose")),
    ("key-row", "<vault", (KEYS, VAULT, '"ak.<vault"'), mentioned("ak.<vault")),
    ("key-row", "encripted", (KEYS, "encrypted_account_data", "encripted")),
    ("key-repeat", "<n>", (KEYS, VAULT, '"ak.notes.v1:<n>"'), mentioned("ak.notes.v1:<n>")),
    ("key-overlap", "v1:all", (KEYS, VAULT, '"ak.notes.v1:all"'), mentioned("ak.notes.v1:all")),
    ("key-overlap", "<a>.v1", (KEYS, VAULT, '"ak.<a>.v1:x<b>"'), mentioned("ak.<a>.v1:x<b>")),
    ("ref-file", '"zh/', (KEYS, '"spec/v1/zh/', '"zh/')),
    ("ref-file", "Note.s", (KEYS, "schemas/note.s", "schemas/Note.s")),
    ("ref-file", "spec/v1/zh", (CODES, '"zh/', '"spec/v1/zh/')),
    ("ref-file", '"fixtures/n', (VECTORS, '"note-fixture', '"fixtures/note-fixture')),
    ("ref-file", "registry/con", (KEYS, '"contract-reg', '"registry/contract-reg')),
    ("ref-file", "../../..", (KEYS, "schemas/note.schema.json", "../../../../etc/passwd")),
    ("ref-file", "gone", (FIXTURE, "schemas/note", "schemas/gone")),
    ("ref-file", "json #", (FIXTURE, "schema.json#", "schema.json #")),
    ("ref-file", '"nope#', (FIXTURE, "schemas/note.schema.json", "nope")),
    ("ref-file", '_ref": ""', (FIXTURE, "schemas/note.schema.json#/$defs/Note", "")),
    ("ref-file", "example.org", (FIXTURE, '"schemas/', '"https://example.org/')),
    ("ref-file", "../zh", (KEYS, "schemas/note.schema.json", "../zh/models/account-data.md")),
    ("ref-file", '"nope"', (SCHEMAS, "schemas/note.schema.json", "nope")),
    ("ref-file", 'json "', (KEYS, "schemas/note.schema.json", "schemas/note.schema.json ")),
    ("ref-id", "nope", (KEYS, "schemas/note.schema.json", "ak.schema.nope.v1")),
    (
        "ref-id",
        "later",
        (FIXTURE, '"ak.vector.notes.cas', '"ak.vector.notes.later.v1", "ak.vector.notes.cas'),
        (VECTORS, f',\n        "{FIXTURE}"', ""),
    ),
    ("ref-fragment", '$defs"', (FIXTURE, "$defs/Note", "$defs")),
    ("ref-source", "source_refs", (KEYS, "ak.notes.v1:<id>", "ak.not")),
    ("registry-shape", '_schema": 5', (KEYS, '"schemas/note.schema.json"', "5")),
    ("registry-shape", "Active", (CLAUSES, '"active"', '"Active"')),
    ("registry-shape", "bogus", (VECTORS, '"reserved"', '"bogus"')),
    ("clause-digest", "json#/", (CLAUSES, f"{PROSE}#6-fences", f"{NOTE}#/$defs")),
    ("fixture-case", 'schema.json"', (FIXTURE, "#/$defs/Note", "")),
    ("fixture-runner", '"runner"', (FIXTURE, '"kind"', '"sort"')),
    ("fixture-case", '"part"', (FIXTURE, "{", '{"part": {"schema_validation_cases": [{}]},')),
    (
        "fixture-case",
        '"text": "YES"',
        (FIXTURE, '"yes"', '"YES"'),
        (FIXTURE, '"schemas/', '"https://arkret.org/v1/schemas/'),
    ),
    ("generated", '"groups"', (KINDS, "{", '{"groups": [{"name": "a"}],')),
    (
        "generated",
        "source_role",
        (
            MANIFEST,
            '"name": "event-kind-registry",',
            '"source_role": "generated", "name": "kinds",',
        ),
        (CONTRACT, "event_kind_registry", "kinds_registry"),
        (KEYS, "event_kind_registry", "kinds_registry"),
    ),
    ("schema-ref", "Note/properties", (NOTE, UNUSED, '"$ref": "#/$defs/Note/properties"')),
    ("schema-ref", "$defs/unused", (NOTE, UNUSED, '"$ref": "#/$defs/unused"')),
    ("schema-keyword", "nullable", (NOTE, UNUSED, '"nullable": true')),
    (
        "schema-keyword",
        "maxLength",
        (NOTE, UNUSED, '"$ref": "#/$defs/Note", "maxLength": 1'),
        (NOTE, DRAFT, "http://json-schema.org/draft-07/schema#"),
    ),
    ("ref-fragment", "#5-1", (CODES, "#51-revision", "#5-1-revision")),
    ("ref-fragment", "#6-f", (CLAUSES, "#6-fences", "#6-fence")),
    ("ref-fragment", "/reads/", (KEYS, "/writes/", "/reads/")),
    ("ref-fragment", "$defs/note", (FIXTURE, "$defs/Note", "$defs/note")),
    ("ref-id", "nope", (KEYS, "ak.schema.note.v1", "ak.schema.nope.v1")),
    ("ref-id", "ak.note.offer", (KEYS, '"ak.note.propose"', '"ak.note.offer"')),
    ("ref-id", "later", (CLAUSES, "notes.cas", "notes.later")),
    ("ref-id", "ak.profile.x", (FIXTURE, "ak.profile.core", "ak.profile.x")),
    ("ref-id", "own_kind", (FIXTURE, "named_suite", "own_kind")),
    ("ref-source", "source_refs", (KEYS, "ak.notes.v1", "ak.memos.v1")),
    (
        "ref-unchecked",
        "{",
        (FIXTURE, "", ""),
        (f"{ARTIFACTS}profiles/conformance-profiles.json", None, None),
    ),
    ("id-grammar", "NC-7", (CLAUSES, "AK-NC-007", "AK-NC-7")),
    (
        "id-grammar",
        "fetch",
        (OPERATIONS, "resource.get", "fetch"),
        (CONTRACT, "resource.get", "fetch"),
    ),
    ("id-grammar", "memos", (VECTORS, '"domain": "notes"', '"domain": "memos"')),
    ("id-grammar", "problems/gone", (CODES, "problems/not_found", "problems/gone")),
    ("id-duplicate", '"clause_id":  ', (CLAUSES, '"AK-NC-007"', ' "AK-NC-001"')),
    (
        "id-duplicate",
        "other",
        (
            SCHEMAS,
            "\n  ]",
            ',\n{"schema_id": "ak.schema.other.v1", "file": "schemas/note.schema.json"}]',
        ),
    ),
    ("manifest", '"registries"', (MANIFEST, "", ""), (f"{ARTIFACTS}registry/new.json", None, "{}")),
    ("generated", "POST", (OPERATIONS, "GET ", "POST ")),
    ("generated", "ak.extra", (KINDS, "\n  ]", ',\n{"event_kind": "ak.extra"}]')),
    ("vector-scope", "applies_to_f", (VECTORS, '"domain"', '"scope": "universal", "domain"')),
    ("clause-digest", "section_digest", (CLAUSES, "", ""), (PROSE, "MUST", "SHOULD")),
    ("clause-evidence", "test_plan", (CLAUSES, '"status"', '"test_plan": "too", "status"')),
    ("fixture-case", '"NO"', (FIXTURE, '"yes"', '"NO"')),
    (
        "fixture-case",
        '"expect_valid": false',
        (FIXTURE, '"instance": {},', '"instance": {"text": "a"},'),
    ),
    ("fixture-case", '"true"', (FIXTURE, "true", '"true"')),
    (
        "fixture-mapping",
        '"surprise"',
        (FIXTURE, "ak.suite.notes.v1", "ak.suite.account_data.cas_convergence.v1"),
        (VECTORS, '"vectors": [', f'"vectors": [{UPSTREAMS_VECTOR},'),
        (FIXTURE, "{", '{"vector_id": "ak.vector.account_data.cas_convergence.v1", "surprise": 1,'),
    ),
    ("fixture-key", "ak.note.v1", (FIXTURE, "{", '{"account_data_key": "ak.note.v1:a",')),
    ("fixture-expectation", "cases", (FIXTURE, "{", '{"cases": [{"expected": 1}, {"a": 1}],')),
    (
        "fixture-expectation",
        "cases",
        (FIXTURE, "{", '{"cases": [{"in": {}, "expected": 1}, {"in": {}, "expected": 2}],'),
    ),
    ("schema-contradiction", "minLength", (NOTE, UNUSED, '"minLength": 2, "maxLength": 1')),
    ("schema-contradiction", "enum", (NOTE, UNUSED, '"type": "string", "enum": ["a", 1]')),
    ("schema-invalid", "<T>", (NOTE, '"unused"', '"<T>": {}, "b": {"$ref": "#/$defs/<T>"}, "c"')),
    ("fixture-message", "'body'", (FIXTURE, "'text'", "'body'")),
    ("schema-invalid", '"one"', (NOTE, UNUSED, '"minLength": "one"')),
    ("schema-invalid", "(?P", (NOTE, UNUSED, '"pattern": "(?P<a>b)"')),
    ("schema-invalid", "x-arkret", (NOTE, UNUSED, '"x-arkret-max-canonical-bytes": "1"')),
    ("schema-ref", "gone", (NOTE, UNUSED, '"$ref": "#/$defs/gone"')),
    ("schema-ref", "gone", (NOTE, UNUSED, '"$ref": "./gone.schema.json"')),
    ("schema-ref", "#gone", (NOTE, UNUSED, '"$ref": "./common.schema.json#gone"')),
    ("schema-keyword", "minLenght", (NOTE, "minLength", "minLenght")),
    ("schema-keyword", "tpye", (NOTE, UNUSED, '"tpye": "string"')),
    ("schema-keyword", '"ref"', (NOTE, UNUSED, '"ref": "#"')),
    ("schema-keyword", "byte", (NOTE, UNUSED, '"x-arkret-max-canonical-byte": 1')),
    ("schema-keyword", "dependencies", (NOTE, UNUSED, '"dependencies": {}')),
    ("schema-format", "datetime", (COMMON, "date-time", "datetime")),
    (
        "schema-format-unchecked",
        "arkret-a",
        (COMMON, "date-time", "arkret-a"),
        (NOTE, UNUSED, '"format": "arkret-b"'),
    ),
    (
        "schema-required",
        '["b"]',
        (NOTE, UNUSED, '"required": ["b"], "additionalProperties": false'),
    ),
    (
        "schema-required",
        '["b"]',
        (NOTE, UNUSED, '"allOf": [{"$ref": "#/$defs/Note"},\n{"required": ["b"]}]'),
    ),
    (
        "schema-required",
        '["b"]',
        (NOTE, UNUSED, '"unevaluatedProperties": false, "required": ["b"]'),
    ),
    ("schema-example", "Hello", (NOTE, "hello", "Hello")),
    ("schema-engines", "\\d", (NOTE, UNUSED, r'"pattern": "^[\\d.]+$"')),
    ("schema-engines", "p{L}", (NOTE, UNUSED, r'"pattern": "^\\p{L}$"')),
    ("schema-engines", "hello\\n", (NOTE, "hello", "hello\\n")),
]


@pytest.mark.parametrize("broken", BROKEN, ids=lambda broken: f"{broken[0]} {broken[1]}")
def test_one_fault_gives_one_finding_at_its_line(tmp_path, broken):
    rule, blamed, *edits = broken
    assert_only_finding(
        lint(checkout(tmp_path, *edits)).findings, rule, tmp_path / edits[0][0], blamed
    )


def in_unused(keywords):
    return NOTE, UNUSED, json.dumps(keywords)[1:-1]


OLD_BASE = "https://arkret.io/old/common.schema.json"
CLOSED = {"additionalProperties": False}
CONVENTIONS = {
    "none": [],
    "old root metadata": [(KEYS, "{", '{"version": "2026-09", "source_of_truth": true,')],
    "metadata of a generated file": [(KINDS, "{", '{"version": 2, "generated_at": "x",')],
    "unknown members": [(KEYS, ROW, '"colour": {"file": "a note"}, "registry_rules": ["x"],')],
    "a plaintext schema on an encrypted row": [
        (KEYS, ROW, '"plaintext_schema": "ak.schema.note.v1",')
    ],
    "local storage": [(KEYS, '"encrypted_account_data"', '"encrypted_account_data_or_local"')],
    "client-side LWW in prose": [(KEYS, "A row.", "HLC last-writer-wins runs in the CAS loop.")],
    "the label, forbidden": [(KEYS, "A row.", "Rows MUST NOT say CAS/LWW.")],
    "merge within another word": [(KEYS, ROW, '"emergency_contact": "ops",')],
    "the CAS, declared": [(KEYS, ROW, '"merge_primitive": "server_revision_cas",')],
    "another primitive, in full": [(KEYS, ROW, merging())],
    "more parts after a key without colons": [
        (KEYS, '"ak.notes.v1:<id>"', '"ak.vault.v1:<a_key>:<b_key>"'),
        mentioned("ak.vault.v1:<a_key>:<b_key>"),
    ],
    "a name in both namespaces": [(CODES, "expired", "not_found")],
    "ids that share a file": [
        (
            SCHEMAS,
            "\n  ]",
            ',{"schema_id": "ak.schema.b.v1", "file": "schemas/note.schema.json",'
            ' "fragment": "#/$defs/Note"}]',
        )
    ],
    "a selector into nothing": [
        (SCHEMAS, '"file"', '"consumer_binding": {"selector": "#/keys[a]"}, "file"')
    ],
    "an inactive clause": [(CLAUSES, '"active"', '"inactive"'), (PROSE, "MUST", "SHOULD")],
    "a deprecated clause": [(CLAUSES, '"active"', '"deprecated"'), (PROSE, "MUST", "SHOULD")],
    "a fixture's name without its extension": [(VECTORS, '"note-fixture.json', '"note-fixture')],
    "a fixture's key": [(FIXTURE, "{", '{"account_data_key": "ak.notes.v1:a:b",')],
    "a fixture's own case language": [
        (FIXTURE, "{", '{"cases": [{"schema_ref": "schemas/no.json"}],')
    ],
    "a part of an error": [(FIXTURE, "$: 'text' is a", "contains:")],
    "an $id of another base": [
        (COMMON, "https://arkret.org/v1/schemas/common.schema.json", OLD_BASE)
    ],
    "siblings of $ref": [
        in_unused({"$ref": "#/$defs/Note", "description": "d", "minProperties": 1})
    ],
    "a pointer below $defs": [in_unused({"$ref": "#/$defs/Note/properties/text"})],
    "a root union that omits a definition": [
        (NOTE, '"$defs"', '"anyOf": [{"$ref": "#/$defs/Note"}], "$defs"')
    ],
    "escapes in patterns": [in_unused({"pattern": r"^[^\s/\\?#\u0000-\u001f]+\\d[\w\W]$"})],
    "Arkret's keywords": [
        in_unused(
            {
                "x-arkret-name-role": "a",
                "x-arkret-member-role": "b",
                "x-arkret-max-canonical-bytes": 9,
            }
            | {"x-arkret-value-ownership": {"$ref": "nowhere", "format": "x", "owner": "a#/b"}}
        )
    ],
    "members named like keywords": [
        in_unused({"properties": {"tpye": True, "$ref": {"const": {"$ref": "x"}}, "format": True}})
    ],
    "a closed object that rules a member out": [in_unused(CLOSED | {"not": {"required": ["a"]}})],
    "a member by pattern": [
        in_unused(CLOSED | {"patternProperties": {"^x_": True}, "required": ["x_a"]})
    ],
    "a member that an allOf evaluates": [
        in_unused(
            {
                "allOf": [{"properties": {"a": True}}],
                "required": ["a"],
                "unevaluatedProperties": False,
            }
        )
    ],
    "YAML beside the registries": [(f"{ARTIFACTS}openapi/api.yaml", None, "a: [")],
}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_a_convention_raises_nothing(tmp_path, convention):
    assert lint(checkout(tmp_path, *CONVENTIONS[convention])).findings == []


@pytest.mark.parametrize(
    "save",
    [
        lambda name, text: (name, "\ufeff" + text.replace("\n", "\r\n")),
        lambda name, text: (name, text if name == PROSE else f"\n{text}\n".replace("  ", "\t")),
        lambda name, text: (name.replace(".json", ".JSON").replace(".md", ".MD"), text),
    ],
    ids=["BOM and CRLF", "tabs and blank lines", "upper-case extensions"],
)
def test_how_the_files_are_saved_changes_nothing(cli, tmp_path, save):
    for name, text in files().items():
        write(tmp_path, *save(name, text.replace('"put",', '"放",', 1)))
    linted = cli(
        "lint", ".", "--format", "json", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    )
    assert [finding["rule"] for finding in json.loads(linted.output)["findings"]] == ["AD-5.4-1"]


@pytest.mark.parametrize("inner", ["spec", "spec/v1", ARTIFACTS])
def test_a_folder_within_the_checkout_will_do(tmp_path, inner):
    assert lint(checkout(tmp_path) / inner).findings == []


def test_one_file_gets_the_rules_that_need_no_other(cli, tmp_path):
    write(tmp_path, "draft.json", files()[KEYS])
    assert cli("lint", "draft.json").code == 0
    write(tmp_path, "draft.json", files()[KEYS].replace(ONLY_PUT, '"put", "delete"\n'))
    linted = cli("lint", "draft.json")
    assert (linted.code, linted.output.splitlines()[1:3]) == (
        1,
        ['    "put", "delete"', " " * 11 + "^"],
    )
    write(tmp_path, "other.json", "{}")
    for path in ("other.json", "absent", "."):
        assert cli("lint", path).code == 2


def test_all_findings_come_in_one_run_and_in_each_format(cli, tmp_path):
    checkout(
        tmp_path, (CODES, "404", "NaN"), (KEYS, '"put",', '"\\u001b[2J",'), (NOTE, "hello", "Hello")
    )
    text = cli("lint", ".")
    assert (text.code, "3 errors" in text.output, "\x1b" in text.output) == (1, True, False)
    found = json.loads(cli("lint", ".", "--format", "json").output)
    assert SPEC.own_schema("findings").violation(found) is None
    (run,) = json.loads(cli("lint", ".", "--format", "sarif").output)["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(p["artifactLocation"]["uri"], *p["region"].values()) for p in places] == [
        (finding["file"], finding["line"], finding["column"]) for finding in found["findings"]
    ]
    assert {r["ruleId"] for r in run["results"]} < {r["id"] for r in run["tool"]["driver"]["rules"]}


def test_rules_can_be_switched_off_and_warnings_made_to_gate(cli, tmp_path):
    checkout(tmp_path, (NOTE, "hello", "Hello"), (FIXTURE, "'text'", "'body'"))
    write(tmp_path, "stationcheck.toml", "disable = ['Schema-Example']")
    assert [cli("lint", ".", *more).code for more in ([], ["--strict"], ["--no-config"])] == [
        0,
        1,
        1,
    ]
    assert "Did you mean schema-ref?" in cli("lint", ".", "--disable", "schema-rf").output


def test_every_rule_has_a_test_a_page_and_a_place_in_the_manual(cli):
    tests = "".join(file.read_text("utf-8") for file in (CHECKOUT / "tests/lint").glob("*.py"))
    tested = {change[0] for change in CHANGES} | {rule for rule in RULES if f'"{rule}"' in tests}
    manual = (CHECKOUT / "docs/lint.md").read_text(encoding="utf-8")
    assert tested == RULES.keys() == {rule for rule in RULES if f"`{rule}`" in manual}
    assert len(cli("list", "rules").output.splitlines()) == len(RULES)
    for rule in ("key-overlap", "AD-5.4-2"):
        assert RULES[rule].explanation in cli("explain", rule).output


def test_our_own_folders_are_clean(cli):
    assert cli("lint", "--strict").output.endswith("stationcheck itself: no findings\n")


OWN_CLAUSES = "registry/clause-registry.json"
CAS = "vectors/cas_convergence.yaml"
OWN_BROKEN = [
    ("chain-clause", OWN_CLAUSES, '"CS-14-1"', OWN_CLAUSES, r'("CS-14-1".*), "no_case".*"', r"\1"),
    ("chain-clause", OWN_CLAUSES, '"AD-5-1"', OWN_CLAUSES, '"AD-5-1",', r'\g<0> "no_case": "x",'),
    (
        "chain-clause",
        OWN_CLAUSES,
        '"CS-14-1"',
        OWN_CLAUSES,
        '"CS-14-1",',
        r'\g<0> "not_judged": "x",',
    ),
    ("chain-case", CAS, "unwriten", CAS, "o: unwritten_key", "o: unwriten_key"),
    ("chain-case", CAS, "id: mine", CAS, "(?m)^cases:", "cases:\n  - {id: mine, scenario: steps}"),
]


@pytest.mark.parametrize(("rule", "name", "blamed", "changed", "old", "new"), OWN_BROKEN)
def test_our_own_chain(tmp_path, rule, name, blamed, changed, old, new):
    for folder in ("registry", "schemas", "vectors"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    write(tmp_path, changed, re.sub(old, new, (tmp_path / changed).read_text(encoding="utf-8")))
    findings = [finding for finding in lint(tmp_path).findings if finding.file.endswith(name)]
    assert_only_finding(findings, rule, tmp_path / name, blamed)


def test_the_real_files_have_only_the_references_that_are_known_to_dangle():
    folder = outside("upstream/artifacts")
    rows = json.loads((folder / KEYS.removeprefix(ARTIFACTS)).read_text())[
        "account_data_key_patterns"
    ]
    due = {source for row in rows for source in row["source_refs"]}
    due |= {
        row[n] for row in rows for n in ("encrypted_value_schema", "plaintext_schema") if n in row
    }
    due |= {"contract-registry.json", "event-payload.schema.json", "time.schema.json"}
    due |= {"common-ids.schema.json", "service-operation-dtos.schema.json"}
    findings = [f for f in lint(folder).findings if f.rule not in ("ref-unchecked", "fixture-key")]
    assert {finding.rule for finding in findings} == {"ref-file", "ref-id", "schema-ref"}
    assert [name for name in due if not any(name in f.message for f in findings)] == []
    assert [
        f for f in findings if not any(name in f.message and name in f.source for name in due)
    ] == []
    assert (len(rows), lint(folder / KEYS.removeprefix(ARTIFACTS)).findings) == (24, [])


def test_an_explicit_anchor_has_no_section_to_digest(tmp_path):
    anchored = (PROSE, "# Account data", '# Account data\n\n<a id="here"></a>')
    findings = lint(checkout(tmp_path, anchored, (CLAUSES, SLUG, "here"))).findings
    assert [(each.rule, "is no heading" in each.message) for each in findings] == [
        ("clause-digest", True)
    ]
