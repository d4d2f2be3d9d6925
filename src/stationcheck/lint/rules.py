"""Every rule's id, severity and page. The ids are stable: settings and SARIF readers hold them."""

from dataclasses import dataclass

from stationcheck.diagnostics.finding import Severity

ERROR, WARNING, NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE


@dataclass(frozen=True)
class Rule:
    id: str
    severity: Severity
    summary: str
    explanation: str


_RULES = (
    Rule(
        "syntax",
        ERROR,
        "A data file is strict UTF-8 JSON or YAML 1.2.",
        "Parsers differ on a duplicate key, NaN or a lone surrogate, so each is an error. No other "
        "rule looks at a file that cannot be read, or follows a reference into it.",
    ),
    Rule(
        "registry-shape",
        ERROR,
        "A registry has its list of rows, and each row its id.",
        "A vector's or a clause's status is active, reserved, deprecated or inactive. Members that "
        "we do not know are fine, at the root and in a row.",
    ),
    Rule(
        "AD-5.4-1",
        ERROR,
        "A key row declares its writers, self operations and deletion mode, from the closed sets.",
        "writer_authorities lists one or more of holder_event and station_cas. "
        "holder_self_operations lists put, delete, both or neither. deletion_mode is "
        "physical_delete or value_tombstone. Nothing may be listed twice.",
    ),
    Rule(
        "AD-5.4-2",
        ERROR,
        "A station_cas row is plaintext, has a plaintext_schema, and has no Event kinds.",
        "The Station writes such a value itself, so it can neither encrypt it nor sign an Event "
        "for the holder. §5.4 allows a row both writers, but then demands write_event_kinds both "
        "empty and not, so no such row can pass.",
    ),
    Rule(
        "AD-5.4-3",
        ERROR,
        "A holder_event row lists the Event kinds that write it.",
        "Give write_event_kinds at least one kind, usually ak.account_data.set.",
    ),
    Rule(
        "AD-5.4-4",
        ERROR,
        "No merge primitive but server_revision_cas, unless it is registered in full.",
        "The registry has no member for this, so we look at any whose name has the word `merge`. "
        "Another primitive must be an object with members for a version, a transcript, its "
        "tombstone rules and a vector, and that vector must be active.",
    ),
    Rule(
        "AD-5.4-5",
        ERROR,
        'No text of the key registry describes a merge as "CAS/LWW".',
        "Name the comparison key and the answer to a conflict. A sentence that forbids the label "
        "may quote it.",
    ),
    Rule(
        "AD-5.3-5",
        ERROR,
        "A value_tombstone row has no delete, and is written by ak.account_data.set.",
        "Its deleted state is a value that every device must always see. A delete would leave a "
        "tombstone that may be collected.",
    ),
    Rule(
        "AD-5.1-11",
        ERROR,
        "Only a row that the holder writes has self operations.",
        "PUT and DELETE carry the holder's Event, so a key that only the Station writes has none.",
    ),
    Rule(
        "key-event-kind",
        ERROR,
        "A row with put or delete lists ak.account_data.set.",
        "That is the one kind of Event that the two operations carry.",
    ),
    Rule(
        "key-row",
        ERROR,
        "A key row has a well-formed pattern, storage and status.",
        "A pattern starts with `ak.` and has letters, digits, `._:-` and <placeholders>.",
    ),
    Rule(
        "key-repeat",
        ERROR,
        "No two rows have the same key pattern.",
        "The names of placeholders make no difference.",
    ),
    Rule(
        "key-overlap",
        ERROR,
        "No key matches two active rows.",
        "A Station could not tell which row's rules apply. A placeholder stands for one or more "
        "characters, and for colons too only if it is <id> or ends in _id.",
    ),
    Rule(
        "ref-file",
        ERROR,
        "A path names a file that exists, in that letter case, within the checkout.",
        "source_refs and source_anchor start from the repository; *schema_ref, file and "
        "encrypted_value_schema from artifacts/; normative_ref from spec/v1/; applies_to_fixtures "
        "and required_fixtures from fixtures/; and contract_ref from registry/.",
    ),
    Rule(
        "ref-fragment",
        ERROR,
        "What follows # is a heading of that prose, or a place in that JSON.",
        "A heading's slug is its text in lower case, less punctuation, with - for each space.",
    ),
    Rule(
        "ref-id",
        ERROR,
        "A schema id, Event kind, vector, operation, profile or runner kind is registered.",
        "A clause's evidence must also be active, and no fixture covers a reserved vector. Where "
        "the registry of a kind of id is absent, they are noted as unchecked. A schema id must "
        "lead to a schema, so that is an error.",
    ),
    Rule(
        "ref-source",
        WARNING,
        "The prose that a key row or a vector cites mentions it.",
        "One of a key's sources must hold its pattern, and each of a vector's sources its id.",
    ),
    Rule(
        "ref-unchecked",
        NOTE,
        "Some ids cannot be checked, since their registry is absent.",
        "It is noted once for each kind of id.",
    ),
    Rule(
        "partial",
        NOTE,
        "Under --partial: some files, definitions and ids are absent, and go unchecked.",
        "One that misses a name which is present by a letter or two is a warning, under its own "
        "rule. So is one to which the checkout of --against did not yet refer.",
    ),
    Rule(
        "id-grammar",
        ERROR,
        "An id has the form of its kind.",
        "For instance ak.vector.<domain>.<name>.v1, whose row must give that domain, or an error "
        "code in lower case, whose type_uri must end in it.",
    ),
    Rule(
        "id-duplicate",
        ERROR,
        "An id stands once in its namespace.",
        "codes and reason_codes are two namespaces. Of the schema ids that share a file, one at "
        "most has no fragment. No two schemas have the same $id.",
    ),
    Rule(
        "manifest",
        ERROR,
        "registry-manifest.json lists each file in registry/ once.",
        "A row whose file is missing is reported under ref-file.",
    ),
    Rule(
        "generated",
        ERROR,
        "A generated registry equals its section of contract-registry.json.",
        "Change the section and generate again. Members that only describe a file, such as "
        "version and description, may differ. A file that the manifest calls canonical is not "
        "compared.",
    ),
    Rule(
        "vector-scope",
        ERROR,
        "A vector says in exactly one way what it applies to.",
        "By scope, applies_to_profiles, applies_to_vector_groups or applies_to_fixtures.",
    ),
    Rule(
        "profile",
        ERROR,
        "Each profile has one role, and does not inherit from itself.",
        "The roles are those that profile_roles_rule lists. No list has an item twice.",
    ),
    Rule(
        "clause-digest",
        ERROR,
        "An active clause's section_digest is that of its section.",
        "The section runs from its heading to the next of the same or a higher rank. If it has "
        "changed, review the clause, and then store the digest that the finding gives.",
    ),
    Rule(
        "clause-evidence",
        ERROR,
        "A clause has the evidence that its grade takes.",
        "Grade vector takes evidence_refs. api_shape and audit take test_plan. None takes both. "
        "Its category is one that the registry includes, and each fixture that an operation's "
        "clause cites exists.",
    ),
    Rule(
        "fixture-case",
        ERROR,
        "Each of a fixture's schema_validation_cases comes out as it expects.",
        "Formats are asserted. A case may take its instance from another, by instance_from and "
        "mutations. Where a $ref leads to an absent file or definition, a case is judged only if "
        "that cannot change its outcome. It is not run while its schema has any other error.",
    ),
    Rule(
        "fixture-runner",
        ERROR,
        "A fixture's runner has a kind, and a well-formed entrypoint.",
        "named_suite needs an entrypoint of the form ak.suite.<name>.v1. It is a warning if two "
        "fixtures share one, or if a kind's contract spells a member otherwise than its fixtures "
        "do.",
    ),
    Rule(
        "fixture-expectation",
        ERROR,
        "Each case and variant expects something, and no twin expects otherwise.",
        "Where most cases of a list have an expectation, all need one. Where most variants have a "
        "member of their name in expected, all need one.",
    ),
    Rule(
        "fixture-answer",
        ERROR,
        "A known answer follows from its inputs.",
        "Digests, Event ids, signatures, cursors and derived keys are computed again, and a "
        "signed object is validated under its schema. This holds for the fixtures that `run` "
        "plays offline.",
    ),
    Rule(
        "fixture-steps",
        ERROR,
        "What a case expects is what its own steps lead to.",
        "Writes to one key are followed by the rules of compare-and-set, a stream's tail by its "
        "positions and links, and a scan by its range and limit.",
    ),
    Rule(
        "fixture-key",
        WARNING,
        "A key that a fixture is about matches a row of the key registry.",
        "No row gives such a key its writers and its deletion mode, so a runner must guess or "
        "substitute one.",
    ),
    Rule(
        "fixture-ref",
        ERROR,
        "What a fixture names is there.",
        "That is the pointers of its decision points, and the variants, signers and payloads that "
        "a variant names. Its security evidence is for a vector that the clause lists. It is a "
        "warning if a vector names a fixture that does not cover it.",
    ),
    Rule(
        "fixture-mapping",
        WARNING,
        "stationcheck understands each case, and has a mapping or a reason for each bare name.",
        "This holds for the official vectors of Account Data and Client Sync. A mapping was "
        "reviewed against the variant as it then stood, so one that is new, gone or changed is "
        "untested until stationcheck's official-vector-registry.json follows.",
    ),
    Rule(
        "fixture-message",
        WARNING,
        "A case's first_expected_error is an error that Python's jsonschema gives.",
        "It is `$.path: message`, or after `contains:` a part of one. Which error comes first is "
        "up to the runner, so any of them will do.",
    ),
    Rule(
        "schema-invalid",
        ERROR,
        "A schema is valid under its metaschema.",
        "Drafts 4, 6, 7, 2019-09 and 2020-12 are known. Patterns must be ECMA-262.",
    ),
    Rule(
        "schema-ref",
        ERROR,
        "Every $ref resolves, even in a definition that nothing uses.",
        "A file is found by its $id, or by its name beside the one that refers to it.",
    ),
    Rule(
        "schema-keyword",
        ERROR,
        "No keyword is misspelt, or belongs to another draft.",
        "A validator passes over what it does not know, and up to draft 7 over what stands beside "
        "$ref, so such a keyword asserts nothing. Names that start with x-, or that resemble no "
        "keyword, are fine.",
    ),
    Rule(
        "schema-format",
        ERROR,
        "A format is one that validators know.",
        "An unknown format asserts nothing. For Arkret's own, see schema-format-unchecked.",
    ),
    Rule(
        "schema-format-unchecked",
        NOTE,
        "Arkret's own formats are used, which we do not check.",
        "Their definitions are not published, and Arkret's own lint does not check them either.",
    ),
    Rule(
        "schema-required",
        ERROR,
        "No required member is one that its closed object forbids.",
        "No object can then be valid. additionalProperties sees only the properties beside it, "
        "and not those of an allOf or a $ref.",
    ),
    Rule(
        "schema-contradiction",
        ERROR,
        "No keyword rules out what another beside it allows.",
        "Such as a minimum above the maximum, a value of an enum that its type or pattern "
        "refuses, or one that is listed twice. It is a warning if an $id ends in another file's "
        "name, or if a closed object's condition misspells one of its members.",
    ),
    Rule(
        "schema-example",
        ERROR,
        "A schema's examples are valid under it.",
        "Formats are asserted.",
    ),
    Rule(
        "schema-engines",
        WARNING,
        "jsonschema and jsonschema-rs agree on each pattern and example.",
        "Arkret's own lint uses Python's jsonschema, whose regular expressions are not ECMA-262: "
        r"\d and \w take any script there, and \p{...} does not compile. Write [0-9]. Two "
        r"differences touch nearly every pattern, and are not reported: Python's $ also matches "
        r"before a final line feed, and its \s differs on a few control characters and U+FEFF.",
    ),
    Rule(
        "chain-clause",
        ERROR,
        "Each clause that binds a suite's target has a case, or says in no_case why not.",
        "One that has a case must not also say that it has none. It may say in not_judged what "
        "its cases leave out, which one with no_case must not.",
    ),
    Rule(
        "chain-case",
        ERROR,
        "Each of stationcheck's cases can be played, and judges clauses that are registered.",
        "This is whatever `stationcheck run --spec` would refuse.",
    ),
    Rule(
        "breaking-change",
        ERROR,
        "Under --against: nothing that implementations rely on is gone or different.",
        "That is an active id removed or withdrawn; a writer, self operation or Event kind taken "
        "from a key, or evidence from a clause; a changed storage, deletion mode, binding, status "
        "code or schema reference; a new demand or role of a profile; a case that expects "
        "otherwise of the same input; and a new id where "
        "value_set_evolution is closed. Deprecating breaks nothing. It compares keys, vectors, "
        "clauses, operations, error codes, schema ids, Event kinds, AEAD profiles and runner "
        "kinds, and no other registry.",
    ),
    Rule(
        "schema-change",
        ERROR,
        "Under --against: each schema takes and refuses what it did.",
        "Senders break if it refuses more, as when a member is newly required, an enum narrowed "
        "or an object closed. Readers break if it takes more, as when a member is removed or no "
        "longer required. A new optional member, value or alternative is a warning. Schemas are "
        "compared by their structure, so one that is rewritten to the same effect may be "
        "reported.",
    ),
    Rule(
        "prose-changed",
        WARNING,
        "Under --against: a section of the prose has changed.",
        "The finding names the normative clauses that are anchored there or above. With none, it "
        "is a note.",
    ),
    Rule(
        "sentence-changed",
        WARNING,
        "The sentences from which stationcheck's clauses come are unchanged.",
        "They are held against the checkout of --against, or else against the nearest edition "
        "that we know. Markup, punctuation and line breaks make no difference.",
    ),
    Rule(
        "sentence-uncovered",
        WARNING,
        "Each binding sentence of our chapters is the source of a clause.",
        "A sentence binds if it has MUST, SHALL, SHOULD or REQUIRED, or their usual Chinese "
        "words. One that we know of and have no clause for is a note.",
    ),
)
RULES = {rule.id: rule for rule in _RULES}


def find_rule(name: str) -> Rule | None:
    return next((rule for rule in _RULES if rule.id.lower() == name.strip().lower()), None)
