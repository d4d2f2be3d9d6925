"""The conformance profiles: their roles and ancestors, and what a change asks of a claim."""

import re
from collections.abc import Iterator

from stationcheck.jsondata import JsonObject, JsonPath, elements, members, show_json
from stationcheck.lint.registries import texts, walk
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document

PROFILES = "profiles/conformance-profiles"

_REQUIREMENTS = ("profile_requirements", "vector_group_requirements")
_DEMANDS = re.compile("required_|rejected_|inherits$|operation_requirements$")
_ROLES = re.compile(r"enum \{([a-z_, ]+)\}")


def profiles_of(tree: Tree) -> Document | None:
    return tree.documents.get(tree.named(PROFILES) or "")


def check_profiles(tree: Tree) -> None:
    if document := profiles_of(tree):
        root = members(document.value)
        for at, message in (*_of_roles(root), *_of_ancestors(root), *_of_lists(root)):
            tree.report("profile", document, at, message)


def _of_roles(root: JsonObject) -> Iterator[tuple[JsonPath, str]]:
    if not (roles := members(root.get("profile_roles"))):
        return
    lists: dict[JsonPath, object] = {(n,): value for n, value in root.items()}
    lists |= {("profile_sets", n): value for n, value in members(root.get("profile_sets")).items()}
    defined = members(root.get("profile_requirements"))
    named: dict[str, JsonPath] = {name: ("profile_requirements", name) for name in defined}
    named |= {name: at for path, own in lists.items() for at, name in texts(path, elements(own))}
    for name, at in named.items():
        if name.startswith("ak.profile.") and name not in roles:
            yield at, f"profile_roles gives {name} no role"
    rule = _ROLES.search(str(root.get("profile_roles_rule")))
    for name, role in roles.items():
        if name not in named:
            yield ("profile_roles", name), f"{name} has a role, and no list has it"
        elif rule and role not in rule[1].split(", "):
            yield ("profile_roles", name), f"the role of {name} must be one of {rule[1]}"


def _of_ancestors(root: JsonObject) -> Iterator[tuple[JsonPath, str]]:
    defined = members(root.get("profile_requirements"))

    def parents(name: str) -> list[str]:
        return [text for _, text in texts((), members(defined.get(name)).get("inherits"))]

    for name in defined:
        for each in (ancestors := parents(name)):
            ancestors += [parent for parent in parents(each) if parent not in ancestors]
        if name in ancestors:
            yield ("profile_requirements", name, "inherits"), f"{name} inherits from itself"


def _of_lists(root: JsonObject) -> Iterator[tuple[JsonPath, str]]:
    for path, name, value in walk(root):
        seen = set()
        for index, item in enumerate(map(show_json, elements(value))):
            if item in seen:
                yield (*path, index), f"{item[:200]} stands twice in {name}"
            seen.add(item)


def check_profile_changes(old: Tree, new: Tree) -> None:
    before, after = profiles_of(old), profiles_of(new)
    if not before or not after:
        return
    for name, role in members(members(before.value).get("profile_roles")).items():
        if (now := members(members(after.value).get("profile_roles")).get(name, role)) != role:
            message = f"{name} had the role {role}, and now has {now}"
            new.report("breaking-change", after, ("profile_roles", name), message)
    for group in _REQUIREMENTS:
        were, are = (members(members(each.value).get(group)) for each in (before, after))
        for name, was in were.items():
            if name not in are:
                new.report("breaking-change", after, (group,), f"{name} is gone")
                continue
            for at, message, doubtful in _changed_demands(members(was), members(are[name])):
                place = (group, name, *at)
                new.report("breaking-change", after, place, f"{name} {message}", doubtful=doubtful)


def _changed_demands(was: JsonObject, now: JsonObject) -> Iterator[tuple[JsonPath, str, bool]]:
    """A new one voids the claims that have been made. To drop one may only surprise a peer."""
    for member in filter(_DEMANDS.match, was | now):
        before, after = (list(map(show_json, elements(each.get(member)))) for each in (was, now))
        for index, item in enumerate(after):
            if item not in before:
                yield (member, index), f"has gained {item} in {member}", False
        for item in before:
            if item not in after:
                yield (member,), f"has lost {item} from {member}", True
