"""A digest of a packaged scorer's code, to tell whether another release has changed it."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cfe_guard._base import digest

_PACKAGE = "inspect_evals"


def source_digest(root: Path, path: str) -> str:
    """Stands for a definition, and all the package's functions, prompts and metrics that it uses.

    Comments, docstrings and layout don't count. Nothing is imported.

    Args:
        root: The folder that holds `inspect_evals`.
        path: Such as `simpleqa.scorer.simpleqa_scorer`.
    """
    module, _, name = f"{_PACKAGE}.{path}".rpartition(".")
    waiting, seen, code = [(module, name)], set(), []
    while waiting:
        if (place := waiting.pop()) in seen:
            continue
        seen.add(place)
        module, name = place
        for statement in _statements(root, module):
            if isinstance(statement, ast.ImportFrom):
                origin = _origin(root, module, statement)
                for each in (a.name for a in statement.names if name in ("*", a.asname or a.name)):
                    waiting += [(origin, each), (f"{origin}.{each}", "*")]  # it may be a module
            elif name == "*" or name in _defined_by(statement):
                code.append(" ".join(_words(statement)))
                waiting += [(module, n.id) for n in ast.walk(statement) if isinstance(n, ast.Name)]
    return digest(sorted(code))


def _file(root: Path, module: str) -> Path:
    path = root.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _statements(root: Path, module: str) -> list[ast.stmt]:
    file = _file(root, module)
    is_own = module.partition(".")[0] == _PACKAGE and file.is_file()
    return ast.parse(file.read_bytes()).body if is_own else []


def _origin(root: Path, module: str, statement: ast.ImportFrom) -> str:
    parts = _file(root, module).relative_to(root).parts[: -statement.level]
    return ".".join(filter(None, [*parts, statement.module]))


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _words(node: object) -> Iterator[str]:
    """The same under each version of Python, which `ast.dump` isn't."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.AST):
        yield type(node).__name__
        node = [value for _, value in ast.iter_fields(node)]
    if isinstance(node, list):
        for child in node:
            yield from _words(child)
    elif node is not None:
        yield ascii(node)
