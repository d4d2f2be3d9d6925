"""Every expected value of a fixture that we play is changed in turn, and must then fail."""

from collections import defaultdict, deque
from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest

from stationcheck.arkret.official.checkout import Checkout
from stationcheck.engine.commands.loading import load_suite
from stationcheck.spec.bundle import Spec
from support.harness import write
from support.outside import copy_checkout

# A member of a case that is not named here, and that the report does not list as unobserved,
# is taken for an expectation.
REMARKS = "name description note vector_id reason violation case_id covers_decision_points"
INPUTS = {
    "register": "initial requests delivery_order deliveries account_data_key account_data_keys "
    "deletion_mode",
    "key_patterns": "accepted_keys rejected_keys",
    "submission": "operation_id event_kind signer payload_from payload_mutations retry_of "
    "retry_bytes",
    "bad_cursor": "input_cursor decoded_body_utf8",
    "expiry_limit": "field max_ttl_ms negative",
    "send": "targets",
    "send_retry": "original_result retry",
    "scan": "",
    "cancellation": "device_message_id durably_processed action",
    "stream_tail": "stream_ref commits",
    "checkpoint": "steps",
    "reconnect": "stored_cursor server_outcome cursor_origin response_problem producer_condition "
    "affected_stream_ref",
    "schema_case": "schema_ref instance instance_from mutations",
    "domain_digest": "domain transcript",
    "event_id": "",
    "event_proof": "test_private_key_jwk.crv test_private_key_jwk.kty type controller "
    "publicKeyJwk.crv publicKeyJwk.kty proof.kind",
    "object_signature": "schema_ref signature_member excluded_signature_members host_object "
    "test_key_ref",
    "cursor_bytes": "kind fixture_freshness_note client_rules server_rules fail_conditions",
    "draft_key": "negative_cases",
    "contact_key": "contact_remark_cases negative_cases assertions",
    "counter_nonce": "input",
    "signal_key": "input",
    "routing_tag": "input",
}


def leaves(value, path):
    if value and isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*path, key))
    else:
        yield path


def changed(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, str):
        middle = len(value) * 3 // 4
        return (
            value[:middle]
            + ("1" if value[middle : middle + 1] == "0" else "0")
            + value[middle + 1 :]
        )
    return [1]


def expectations(root, entry, case):
    """Their paths in the file."""
    place = (*entry.path[:2], "expected", entry.name) if entry.shape == "scan" else entry.path
    unobserved = [each.partition(":")[0] for each in case.unobserved]
    passed_over = [*REMARKS.split(), *INPUTS[entry.shape].split(), *unobserved]
    for path in leaves(reduce(getitem, place, root), place):
        dotted = "".join(f".{step}" for step in path[len(place) :]) + "."
        is_expected = dotted.startswith(".expected.") and not any(
            f".{name}." in dotted for name in unobserved
        )
        if is_expected or not any(f".{name}." in dotted for name in passed_over):
            yield path


def played(suite_name, folder):
    """Each case that is played from a file, with its fixture and its entry there."""
    spec, cases = Spec(folder), defaultdict(deque)
    for vector in load_suite(suite_name, folder, None).official.vectors:
        for case in vector.cases:
            cases[vector.id, case.name].append(case)
    for fixture in Checkout(spec.folders.find, spec.folders.all_in("fixtures")).fixtures:
        for vector, entry in fixture.entries:
            own = cases[vector, entry.name]
            if own and (case := own.popleft()).judged_by and entry.shape:
                yield fixture, entry, case


@pytest.mark.parametrize(
    ("suite_name", "offline", "least"),
    [("station", False, 130), ("client", False, 45), ("station", True, 260)],
)
def test_any_changed_expectation_fails_its_vector(cli, tmp_path, suite_name, offline, least):
    folder = copy_checkout(tmp_path / "checkout")

    def run(cases):
        """By the id of each case, its verdict and its vector's."""
        ids = {case.judged_by[0] for case in cases}
        report = cli("run", "--suite", suite_name, "--spec", folder, *ids).report
        return {
            own: (case["verdict"], vector["verdict"])
            for vector in report["vectors"]
            for case in vector["cases"]
            for own in ids.intersection(case.get("judged_by", ()))
        }

    originals = [each for each in played(suite_name, folder) if each[2].offline == offline]
    unchanged = run(case for *_, case in originals)

    # Cases are independent, so one copy of a file tries a value of each.
    copies, tried = {}, {}
    for fixture, entry, case in originals:
        if unchanged[case.judged_by[0]][0] != "pass":
            continue
        paths = list(expectations(fixture.root, entry, case))
        assert paths, entry.name
        for turn, (*parents, last) in enumerate(paths):
            if (name := f"{turn}-{fixture.name}") not in copies:
                copies[name] = deepcopy(fixture.root)
            holder = reduce(getitem, parents, copies[name])
            holder[last] = changed(holder[last])
            tried[name, entry.path] = (*parents, last)
    for name, root in copies.items():
        write(folder, f"spec/v1/artifacts/fixtures/{name}", root)

    cases = {(own.name, entry.path): case for own, entry, case in played(suite_name, folder)}
    found = run(cases[key] for key in tried)
    assert len(tried) >= least
    verdicts = {(key[0], path): found[cases[key].judged_by[0]] for key, path in tried.items()}
    assert {place: own for place, own in verdicts.items() if own != ("fail", "fail")} == {}
