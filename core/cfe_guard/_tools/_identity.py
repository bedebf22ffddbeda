"""A hash of a judge's code and settings, so that saved results never outlive a change to it."""

import dis
import enum
import functools
import hashlib
import logging
import numbers
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from cfe_guard._judges import Budget

# A new key changes no verdict, and must not make anyone pay again.
_SECRET = re.compile(r"(?i)(?:api_?key|access_key|secret_key|secret|password|_token|headers)$")
# Hosts and their clients choose a default model from variables such as these.
_SETTING = re.compile(r"(?:_MODEL|_MODEL_NAME|_BASE_URL|_API_BASE|_DEPLOYMENT_NAME)$")
_PROMPT_FILES = (".txt", ".md", ".j2", ".jinja", ".jinja2", ".yaml", ".yml", ".toml", ".json")
_READING = frozenset({"read", "read_text", "load", "safe_load"})
_WRITING = frozenset({"write", "write_text", "dump"})
_WRAPPED = ("__wrapped__", "__func__", "fget")
_PLAIN = (str, bytes, numbers.Number, type(None), enum.Enum, PurePath)
_IRRELEVANT = (Budget, logging.Logger, type(os.environ))
# How far to follow a library's objects. The user's own are followed to the end.
_DEPTH = 14
_END = object()


def identify(judge: object) -> str:
    """Stands for the judge, in any process.

    It covers the user's own code that the judge reaches, the values, variables and prompt files
    that this code names, and the public settings and the version of library objects.
    """
    total = hashlib.sha256()
    settings = {name: value for name, value in sorted(os.environ.items()) if _SETTING.search(name)}
    for part in _parts([judge, settings]):
        total.update(part.encode(errors="backslashreplace") + b"\0")
    return total.hexdigest()[:32]


def _parts(root: object) -> Iterator[str]:
    # Holding each object keeps its id from being reused.
    seen: dict[int, tuple[int, object]] = {}
    stack: list[tuple[object, int]] = [(root, 0)]
    while stack:
        value, depth = stack.pop()
        if value is _END:
            yield ")"
        elif issubclass(type(value), _PLAIN):
            yield hex(value) if type(value) is int else repr(value)
        elif id(value) in seen:
            yield f"again {seen[id(value)][0]}"
        elif depth <= _DEPTH and not issubclass(type(value), _IRRELEVANT):
            # Whether equal constants are one object depends on how their module was loaded.
            if type(value) not in (tuple, frozenset):
                seen[id(value)] = len(seen), value
            yield type(value).__qualname__
            children: list[object] = []
            with suppress(Exception):  # any object can turn up here, proxies among them
                children.extend(_children(value))
            owner = value if isinstance(value, FunctionType) else type(value)
            depth = 0 if _is_users(owner.__module__) else depth + 1
            stack += [(child, depth) for child in (_END, *reversed(children))]


def _children(value: object) -> Iterator[object]:
    if isinstance(value, Mapping):
        yield from _entries(value)
    elif isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, set | frozenset):
        yield from sorted(repr(item) for item in value if isinstance(item, _PLAIN))
    elif isinstance(value, re.Pattern):
        yield from (value.pattern, value.flags)
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, FunctionType):
        yield from _function(value)
    elif isinstance(value, ModuleType | type):
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        yield from (value.__name__, _release(module))
        if _is_users(module):
            yield from getattr(value, "__bases__", ())
            yield from _entries(_members(value))
    else:
        yield from _instance(value)


def _entries(mapping: Mapping[Any, object]) -> Iterator[object]:
    for name, item in list(mapping.items()):
        if not (isinstance(name, str) and _SECRET.search(name) and isinstance(item, str | Mapping)):
            yield from (name, item)


def _members(owner: object) -> dict[str, object]:
    return {
        name: member
        for name, member in vars(owner).items()
        if not name.startswith("__") or isinstance(member, FunctionType)
    }


def _instance(value: object) -> Iterator[object]:
    kind = type(value)
    yield kind
    state = dict(getattr(value, "__dict__", None) or {})
    for name in (*getattr(kind, "__slots__", ()), *_WRAPPED, "base_url"):
        if hasattr(kind, name):
            with suppress(Exception):
                found = getattr(value, name)
                state[name] = str(found) if name == "base_url" else found
    if hasattr(kind, "__array_interface__"):
        state["bytes"] = value.tobytes()  # type: ignore[attr-defined]
    if not (kind.__module__.startswith("cfe_guard.") or _is_users(kind.__module__)):
        # A library keeps its connections, clocks and caches in private attributes.
        state = {k: v for k, v in state.items() if k[0] != "_" or k in _WRAPPED}
    yield from _entries(state)


def _function(function: FunctionType) -> Iterator[object]:
    scope = function.__globals__
    module = scope.get("__name__", "")
    yield from (function.__qualname__, _release(module))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            yield from _entries({name: cell.cell_contents})
    if not _is_users(module):
        return
    yield from (function.__defaults__, function.__kwdefaults__, vars(function))
    for code in _codes(function.__code__):
        constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
        yield from (code.co_code, code.co_names, constants)
        named = {name: scope[name] for name in code.co_names if name in scope}
        yield from _entries(named)
        texts = [str(x) for x in (*constants, *named.values()) if isinstance(x, str | PurePath)]
        texts = [text for text in texts if text.isprintable()]
        yield from _entries({text: os.environ[text] for text in texts if text in os.environ})
        yield from _files(code, texts)


def _files(code: CodeType, texts: list[str]) -> Iterator[str]:
    """Modules that are imported, and prompts that are read, only once the judge runs."""
    imports = (step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME")
    names = [name.replace(".", "/") + ".py" for name in imports]
    if _READING.intersection(code.co_names) and _WRITING.isdisjoint(code.co_names):
        names += [text for text in texts if text.endswith(_PROMPT_FILES)]
    for folder in (Path(), Path(code.co_filename).parent):
        yield from filter(None, (_file_hash(folder / name) for name in names))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _attribute(module: str, name: str) -> str:
    return str(getattr(sys.modules.get(module), "__dict__", {}).get(name) or "")


def _is_users(module: str | None) -> bool:
    top = (module or "").partition(".")[0]
    if top == "cfe_guard" or top in sys.stdlib_module_names:
        return False
    # Compiled libraries have submodules with no file of their own.
    files = _attribute(module or "", "__file__") + _attribute(top, "__file__")
    return not re.search("(?:site|dist)-packages", files)


def _release(module: str) -> str:
    """Stands for a library's code: its version, and the one file that is in use."""
    top = module.partition(".")[0]
    if _is_users(module) or top in sys.stdlib_module_names:
        return ""
    return _attribute(top, "__version__") + _file_hash(Path(_attribute(module, "__file__")))


def _file_hash(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except (OSError, ValueError):
        return ""
