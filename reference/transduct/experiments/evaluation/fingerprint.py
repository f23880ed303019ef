"""A digest of a method's parameters and code, under which its stored runs are found again.

The user's own code is read as it stands in memory, so a class from a notebook counts like one from
a file. An installed library counts by its version, and this package by its source.
"""

import dis
import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

import transduct

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
#: What Python and scikit-learn put in a class, and what says nothing about its behaviour.
_INCIDENTAL = (
    "__doc__",
    "__module__",
    "__firstlineno__",
    "__slotnames__",
    "__annotations__",
    "_abc_impl",
)


@cache
def _own_source() -> str:
    files = sorted(Path(transduct.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _release(module: str | None) -> str | None:
    """Return the version of the library that has this module, or None for the user's own code."""
    top = (module or "builtins").partition(".")[0]
    if top == "transduct":
        return _own_source()
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    if top in sys.stdlib_module_names or (top != "__main__" and file.startswith(_LIBRARIES)):
        installed = Path(file).stat().st_mtime if file else ""
        return f"{top} {getattr(sys.modules.get(top), '__version__', installed)}"
    return None


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _imported_source(module: str) -> bytes:
    """Return the source of a user's module that a function imports only when it runs."""
    spec = find_spec(module.partition(".")[0]) if module else None
    if spec is None or not spec.has_location or str(spec.origin).startswith(_LIBRARIES):
        return b""
    file = Path(str(spec.origin))
    files = sorted(file.parent.rglob("*.py")) if spec.submodule_search_locations else [file]
    return b"".join(path.read_bytes() for path in files)


def _parts_of_function(function: FunctionType) -> list[Any]:
    """Return a function's bytecode, its defaults, and every outer value that it names."""
    codes = list(_code_objects(function.__code__))
    names = sorted({name for code in codes for name in code.co_names})
    outer = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [m for m in outer if isinstance(m, ModuleType) and _release(m.__name__) is None]
    for module in modules:  # such as helpers.distance, or package.helpers.distance
        members = [vars(module)[name] for name in names if name in vars(module)]
        modules += [m for m in members if isinstance(m, ModuleType) and m not in modules]
        outer += members
    steps = [step for code in codes for step in dis.get_instructions(code)]
    return [
        [(s.opname, None if isinstance(s.argval, CodeType) else s.argval) for s in steps],
        [_imported_source(step.argval) for step in steps if step.opname == "IMPORT_NAME"],
        [function.__defaults__, function.__kwdefaults__, outer],
        [cell.cell_contents for cell in function.__closure__ or ()],
    ]


def _parts(thing: Any) -> list[Any] | str:
    """Return the things that decide how ``thing`` behaves or, if it has no parts, its digest."""
    if isinstance(thing, ModuleType):
        return [thing.__name__, _release(thing.__name__)]
    if isinstance(thing, type | FunctionType) and (release := _release(thing.__module__)):
        return [thing.__module__, thing.__qualname__, release]
    if isinstance(thing, FunctionType):
        return _parts_of_function(thing)
    if isinstance(thing, type):
        members = {name: value for name, value in vars(thing).items() if name not in _INCIDENTAL}
        return [thing.__bases__, members]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, property):
        return [thing.fget]
    if inspect.ismethod(thing):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, Mapping):
        return list(thing.items())
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if isinstance(thing, list | tuple):
        return list(thing)
    if hasattr(thing, "__wrapped__"):  # static methods, caches and Numba's functions
        return [thing.__wrapped__]
    if hasattr(thing, "get_params") or (hasattr(thing, "__dict__") and _holds_code(thing)):
        return [type(thing), vars(thing)]
    try:
        return str(joblib.hash(thing))
    except Exception:  # what cannot be pickled, such as a lock or an open file, counts by its kind
        return [type(thing)]


def _holds_code(thing: Any) -> bool:
    return _release(type(thing).__module__) in (None, _own_source())


def fingerprint(*things: Any) -> str:
    """Return 12 characters that change when the code or the parameters of ``things`` do."""
    digest, pending = hashlib.sha256(), list(things)
    seen: dict[int, tuple[int, Any]] = {}  # holding each object keeps its id from being reused
    while pending:
        thing = pending.pop()
        if thing is None or isinstance(thing, str | bytes | int | float):
            digest.update(repr(thing).encode())
        elif id(thing) in seen and not isinstance(thing, tuple | frozenset):
            digest.update(f"again {seen[id(thing)][0]}".encode())
        else:
            if not isinstance(thing, tuple | frozenset):
                seen[id(thing)] = len(seen), thing
            parts = _parts(thing)
            digest.update(f"{type(thing).__name__} {len(parts)}".encode())
            pending += [parts] if isinstance(parts, str) else parts
    return digest.hexdigest()[:12]
