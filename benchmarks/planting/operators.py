"""The five kinds of fault. Each takes a node, and yields the changes that it can make there."""

import ast
import copy
from typing import NamedTuple

from planting import sql

_LEAVING = (ast.Raise, ast.Return, ast.Continue)
_MOVED = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_GAP = "\0"  # stands for a value in an f-string


class Change(NamedTuple):
    operator: str
    text: str
    """The source of the place, whatever its layout."""
    effect: str
    old: ast.AST
    new: ast.AST


def changes_at(node):
    for operator in (_guards, _operands, _calls, _bounds, _queries):
        yield from operator(node)


def _guards(node):
    if isinstance(node, ast.If) and isinstance(node.body[-1], _LEAVING):
        yield Change("guard", ast.unparse(node.test), "never", node.test, _forced(node.test, False))
    if isinstance(node, ast.comprehension):
        for test in node.ifs:
            yield Change("guard", ast.unparse(test), "always", test, _forced(test, True))


def _operands(node):
    if not isinstance(node, ast.BoolOp):
        return
    for index, operand in enumerate(node.values):
        binds = any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(operand))
        neutral = [_forced(operand, isinstance(node.op, ast.And))] if binds else []
        rest = [*node.values[:index], *neutral, *node.values[index + 1 :]]
        new = ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0]
        yield Change("operand", ast.unparse(operand), ast.unparse(new), node, new)


def _calls(node):
    if isinstance(node, ast.Expr):
        call = node.value.value if isinstance(node.value, ast.Await) else node.value
        if isinstance(call, ast.Call):
            # Left in as dead code, so that the function keeps its free variables.
            dead = ast.If(ast.Constant(False), [ast.Expr(node.value)], [])
            yield Change("call", ast.unparse(call), "not called", node, dead)


def _bounds(node):
    if not isinstance(node, ast.Compare):
        return
    sides = [node.left, *node.comparators]
    for index, sign in enumerate(node.ops):
        if type(sign) in _MOVED:
            moved, new = _MOVED[type(sign)](), copy.copy(node)
            new.ops = [*node.ops[:index], moved, *node.ops[index + 1 :]]
            before, after = (
                ast.unparse(ast.Compare(sides[index], [each], [sides[index + 1]]))
                for each in (sign, moved)
            )
            yield Change("bound", before, after, node, new)


def _queries(node):
    if isinstance(node, ast.JoinedStr):
        pieces = node.values
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        pieces = [node]
    else:
        return
    text = "".join(each.value if isinstance(each, ast.Constant) else _GAP for each in pieces)
    if not sql.is_sql(text):
        return
    gaps = [each for each in pieces if isinstance(each, ast.FormattedValue)]
    for operator, find in (("where", sql.dropped_terms), ("bound", sql.moved_bounds)):
        for before, after, whole in find(text):
            shown = (each.replace(_GAP, "{}") for each in (before, after))
            yield Change(operator, *shown, node, _filled(whole, gaps))


def _filled(text, gaps):
    first, *rest = map(ast.Constant, text.split(_GAP))
    return ast.JoinedStr([first, *(each for pair in zip(gaps, rest, strict=True) for each in pair)])


def _forced(test, value):
    """The test still runs, since later code may need a name that it binds."""
    return ast.BoolOp(ast.Or() if value else ast.And(), [test, ast.Constant(value)])
