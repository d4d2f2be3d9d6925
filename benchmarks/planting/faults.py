"""Every place in a reference at which a fault can be planted."""

import ast
import copy
from collections import Counter
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from planting.operators import Change, changes_at

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_ADAPTER = "control"  # the module or package that is not judged


@dataclass(frozen=True)
class Fault:
    id: str
    module: str
    """Within the reference, such as `stream.cursors`."""
    scope: str
    """The qualified name of the function, or the name of a constant."""
    function: str | None
    """The outermost function around it. None if it runs on import."""
    lines: range
    """Those of its statement, without any block."""
    branch_line: int | None
    """In the test of an `if`: the first line of its block."""
    change: Change
    tree: ast.Module

    def planted(self):
        """The module's tree with the fault in it."""
        # As the memo has it, the old node has been copied already.
        swap = {id(self.change.old): copy.deepcopy(self.change.new)}
        return ast.fix_missing_locations(copy.deepcopy(self.tree, swap))


def package_of(suite):
    return f"stationcheck.suites.{suite}.reference"


def files_of(suite):
    """The files of the judged implementation, by module."""
    folder = Path(import_module(package_of(suite)).__file__).parent
    paths = {file.relative_to(folder).with_suffix("").parts: file for file in folder.rglob("*.py")}
    return {".".join(parts): file for parts, file in sorted(paths.items()) if parts[0] != _ADAPTER}


def faults_of(suite):
    sources = {module: file.read_text("utf-8") for module, file in files_of(suite).items()}
    return [fault for module, source in sources.items() for fault in faults_in(module, source)]


def faults_in(module, source):
    tree, seen = ast.parse(source), Counter()
    for node, around in _walk(tree, ()):
        for change in changes_at(node):
            statement = next(n for n in reversed((*around, node)) if isinstance(n, ast.stmt))
            scope, function = _names(around)
            name = f"{module}:{scope}:{change.operator}:{change.text}"
            seen[name] += 1
            yield Fault(
                id=name if seen[name] == 1 else f"{name}~{seen[name]}",
                module=module,
                scope=scope,
                function=function,
                lines=_own_lines(statement),
                branch_line=statement.body[0].lineno if isinstance(statement, ast.If) else None,
                change=change,
                tree=tree,
            )


def _walk(node, around):
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return  # a docstring
    yield node, around
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from _walk(child, (*around, node))


def _names(around):
    names, function = [], None
    for node in around:
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            names.append(node.name)
        if isinstance(node, _FUNCTIONS):
            function = function or ".".join(names)
        elif isinstance(node, ast.Assign) and not function:
            names.append(ast.unparse(node.targets[0]))
    return ".".join(names), function


def _own_lines(statement):
    block = getattr(statement, "body", None)
    last = max(block[0].lineno - 1, statement.lineno) if block else statement.end_lineno
    return range(statement.lineno, last + 1)
