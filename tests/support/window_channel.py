"""Carries values and functions between pytest and Blender, whose numpy versions differ."""

import ast
import importlib
import inspect
import io
import pickle
import sys
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np

# What a function finds inside Blender besides the values that it brought along.
provided = {}


@cache
def _definition(filename, line):
    nodes = ast.walk(ast.parse(Path(filename).read_text(encoding="utf-8")))
    found = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda) and node.lineno == line]
    assert len(found) == 1, f"{filename}:{line} must start exactly one function, with no decorator"
    return found[0]


def _used_values(function, definition):
    visible = function.__globals__ | inspect.getclosurevars(function).nonlocals
    names = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
    return {name: visible[name] for name in names - set(function.__code__.co_varnames) if name in visible}


def _rebuild(filename, line, values):
    definition, scope = _definition(filename, line), provided | values
    if isinstance(definition, ast.Lambda):
        return eval(compile(ast.Expression(definition), filename, "eval"), scope)
    exec(compile(ast.Module([definition], []), filename, "exec"), scope)
    return scope[definition.name]


def _is_test_code(function):
    # Blender cannot import these modules: it has neither pytest nor Pillow.
    package = function.__module__.partition(".")[0]
    return package not in {"numpy", *sys.stdlib_module_names} and function is not _rebuild


class _Pickler(pickle.Pickler):
    def reducer_override(self, value):
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        if isinstance(value, np.ndarray) or type(value).__name__ in {
            "Vector",
            "Matrix",
            "Quaternion",
            "Color",
        }:
            file = io.BytesIO()
            np.save(file, np.array(value))
            return np.load, (io.BytesIO(file.getvalue()),)
        if isinstance(value, ModuleType):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, FunctionType) and _is_test_code(value):
            place = value.__code__.co_filename, value.__code__.co_firstlineno
            return _rebuild, (*place, _used_values(value, _definition(*place)))
        return NotImplemented


def encode(value):
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


decode = pickle.loads
