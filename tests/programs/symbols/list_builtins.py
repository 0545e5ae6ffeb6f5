"""Prints, as JSON, where the running interpreter keeps the C function of each built-in."""
import builtins
import collections
import ctypes
import gc
import importlib
import json
import types

WORD = ctypes.sizeof(ctypes.c_void_p)


def word(address):
    return ctypes.c_size_t.from_address(address).value


def c_function(builtin):
    """Follows PyCFunctionObject.m_ml or PyMethodDescrObject.d_method to PyMethodDef.ml_meth."""
    fields = 0 if isinstance(builtin, types.BuiltinFunctionType) else 3
    return word(word(id(builtin) + object.__basicsize__ + fields * WORD) + WORD)


modules = [builtins, collections, gc, *map(importlib.import_module, ["math", "time", "posix"])]
found = []
for module in modules:
    for value in vars(module).values():
        if isinstance(value, types.BuiltinFunctionType) and value.__self__ is module:
            prefix = "" if module is builtins else module.__name__ + "."
            found.append((prefix + value.__name__, c_function(value)))
for kind in (list, dict, str, bytes, int, float, collections.deque):
    prefix = "collections." if kind is collections.deque else ""
    found += [(prefix + value.__qualname__, c_function(value)) for value in vars(kind).values()
              if isinstance(value, types.MethodDescriptorType)]

with open("/proc/self/maps") as maps:
    mappings = [line.split() for line in maps]
places = []
for name, address in found:
    for span, _, offset, _, _, *path in mappings:
        start, end = (int(bound, 16) for bound in span.split("-"))
        if start <= address < end:
            places.append((name, path[0], address - start + int(offset, 16)))
print(json.dumps(places))
