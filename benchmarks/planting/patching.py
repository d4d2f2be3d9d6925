"""Plants a fault in the reference that this process has loaded."""

import ast
import gc
import sys
from types import CodeType, FunctionType

from planting.faults import package_of


class Patcher:
    def __init__(self, suite_name):
        self._package = package_of(suite_name)
        # Whatever decorates or holds a function, the function itself is among these.
        functions = (each for each in gc.get_objects() if isinstance(each, FunctionType))
        self._functions = {(f.__code__.co_filename, f.__code__.co_qualname): f for f in functions}

    def plant(self, fault):
        """For good, so call it in a child."""
        module, tree = sys.modules[f"{self._package}.{fault.module}"], fault.planted()
        if fault.function:
            codes = _codes(compile(tree, module.__file__, "exec"))
            (code,) = (each for each in codes if each.co_qualname == fault.function)
            self._functions[module.__file__, fault.function].__code__ = code
        else:
            self._assign_again(module, tree, fault)

    def _assign_again(self, module, tree, fault):
        if fault.scope not in vars(module):
            raise NotImplementedError(f"{fault.id} is in no function and no module's constant")
        old = vars(module)[fault.scope]
        statements = [each for each in tree.body if each.lineno in fault.lines]
        exec(compile(ast.Module(statements, []), module.__file__, "exec"), vars(module))
        for name, importer in sys.modules.items():
            if name.startswith(self._package) and vars(importer).get(fault.scope) is old:
                setattr(importer, fault.scope, vars(module)[fault.scope])


def _codes(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)
