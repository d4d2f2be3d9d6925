"""Which of our cases use a member of the wire, as far as that shows without playing them."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.spec.editions import editions

_WORD = re.compile(r"\w+")
_STEPS = re.compile(r"/?\w+(/\w+)*")


@dataclass
class _Code:
    spelt: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)


def cases_using(member: str) -> list[str]:
    """First those that spell it out or judge a clause that does, then those whose helper does."""
    names = {member}
    for edition in editions().values():
        names |= {old for old, new in edition.spellings.items() if new == member}
    found = (case for words in _words_by_case() for case in words if names & words[case])
    return list(dict.fromkeys(found))


@cache
def _words_by_case() -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    own, by_helpers = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for entry in (each for each in SUITES.working.values() if each.has_editions):
        suite = entry.load(entry.spec(None, list(editions())[-1]))
        functions = _functions_in(Path(str(files(entry.package))))
        for case in {case.family: case for case in suite.cases}.values():
            said = " ".join(suite.clauses[clause].requirement for clause in case.clauses)
            code = functions.get(case.scenario.name, _Code())
            # A member without an underscore may be a plain word of the clause's English.
            own[case.family] |= code.spelt | {word for word in _WORD.findall(said) if "_" in word}
            for helper in code.called & functions.keys():
                by_helpers[case.family] |= functions[helper].spelt
    return own, by_helpers


def _functions_in(suite: Path) -> dict[str, _Code]:
    """By name alone, so those that share one count as one."""
    found = defaultdict[str, _Code](_Code)
    for file in (*suite.glob("scenarios/**/*.py"), *suite.glob("actors/**/*.py")):
        for function in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
                code = found[function.name]
                for node in ast.walk(function):
                    match node:
                        case ast.Constant(str(text)) if _STEPS.fullmatch(text):
                            code.spelt.update(text.split("/"))
                        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                            code.called.add(name)
    return dict(found)
