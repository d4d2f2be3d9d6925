"""The instances of a fixture's schema cases: given whole, or as changes to another's."""

from copy import deepcopy
from typing import Any

from stationcheck.arkret.official.playing import NotUnderstood
from stationcheck.jsondata import elements, members, show_json

_MEMBERS = {"add": {"op", "path", "value"}, "replace": {"op", "path", "value"}}
_MEMBERS["remove"] = {"op", "path"}


def instance_named(name: Any, cases: Any) -> Any:
    by_name = {show_json(case.get("name")): case for case in map(members, elements(cases))}
    changes: list[Any] = []
    while "instance" not in (case := by_name.pop(show_json(name), {})):
        if "instance_from" not in case:
            raise NotUnderstood(f"{show_json(name)} names no schema case that has an instance")
        name, changes = case["instance_from"], [case.get("mutations", []), *changes]
    value = case["instance"]
    for mutations in (case.get("mutations", []), *changes):
        value = mutated(value, mutations)
    return value


def mutated(value: Any, mutations: Any) -> Any:
    """By add, replace and remove of JSON Patch (RFC 6902)."""
    if not isinstance(mutations, list):
        raise NotUnderstood("its mutations are no list")
    root = {"": deepcopy(value)}
    for mutation in map(members, mutations):
        op, path = str(mutation.get("op")), mutation.get("path")
        if mutation.keys() != _MEMBERS.get(op) or not isinstance(path, str):
            raise NotUnderstood(f"the mutation {show_json(mutation)[:80]} is not known here")
        try:
            _apply(root, op, path, deepcopy(mutation.get("value")))
        except (LookupError, TypeError, ValueError):
            raise NotUnderstood(f"the mutation's path {path} leads nowhere") from None
    return root.get("")


def _apply(parent: Any, op: str, path: str, value: Any) -> None:
    *steps, last = (step.replace("~1", "/").replace("~0", "~") for step in path.split("/"))
    if path and not path.startswith("/"):
        raise ValueError(path)
    for step in steps:
        parent = parent[_index(parent, step)]
    at = _index(parent, last)
    if op != "add":
        del parent[at]
    if op != "remove" and isinstance(parent, list):
        parent.insert(int(at), value)
    elif op != "remove":
        parent[at] = value


def _index(parent: Any, step: str) -> int | str:
    if not isinstance(parent, list):
        return step
    if step != "-" and not (step.isdecimal() and int(step) <= len(parent)):
        raise IndexError(step)
    return len(parent) if step == "-" else int(step)
