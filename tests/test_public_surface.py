"""Released names, signatures and stored formats keep working.

`stored/public_surface.txt` only ever gains lines or optional parameters. To see the current
surface, run this file.
"""

import enum
import importlib
import inspect
import json
from functools import cached_property
from pathlib import Path

import click
import pydantic
import pytest

from cfe_guard import Result
from cfe_guard._base import lazy
from cfe_guard.adapter import Call, Options
from cfe_guard.cli import main

STORED = Path(__file__).parent / "stored"
MODULES = ["", ".adapter", ".audit", ".testing", ".inspect", ".deepeval", ".langchain"]
MODULES += [".openai", ".local", ".reward"]


def signature(function):
    bare = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
    ]
    return f"{inspect.Signature(bare)}{' async' * inspect.iscoroutinefunction(function)}"


def members(value):
    if inspect.isfunction(value):
        yield signature(value)
    elif not inspect.isclass(value):
        yield ""
    elif issubclass(value, enum.Enum):
        yield from (f".{member.name} = {member.value}" for member in value)
    elif value is Options:
        yield from (f"[{key}]" for key in value.__annotations__)
    elif issubclass(value, BaseException):
        yield f" < {value.__base__.__name__}"
    else:
        if issubclass(value, pydantic.BaseModel):
            yield from (f".{field}" for field in value.model_fields)
        elif "__init__" in vars(value) and value is not Call:  # only the guard makes those
            yield signature(value)
        for name, member in vars(value).items():
            if name.startswith(("_", "model_")):
                continue
            if isinstance(member, property | cached_property | lazy):
                yield f".{name}"
            elif inspect.isroutine(member):
                yield f".{name}{signature(getattr(value, name))}"


def surface():
    for name in MODULES:
        module = importlib.import_module(f"cfe_guard{name}")
        for public in module.__all__:
            yield from (f"cfe_guard{name}.{public}{m}" for m in members(getattr(module, public)))
    context = click.Context(main)
    for name in main.list_commands(context):
        for parameter in main.get_command(context, name).params:
            if isinstance(parameter, click.Option):
                flags = [*parameter.opts, *parameter.secondary_opts]
                yield from (f"cfe-guard {name} {flag}" for flag in flags)


def test_the_public_surface_is_the_released_one():
    assert sorted(surface()) == (STORED / "public_surface.txt").read_text().splitlines()


def test_a_result_of_format_1_opens_whole():
    stored = json.loads((STORED / "result_1.json").read_text("utf-8"))
    loaded = Result.model_validate(stored).model_dump(mode="json")
    added = dict.fromkeys(["answer", "calls", "input_tokens", "output_tokens"])
    expected = stored | {"trials": [trial | added for trial in stored["trials"]]}
    assert {key: loaded[key] for key in stored} == expected
    with pytest.raises(ValueError, match="upgrade"):
        Result.model_validate(stored | {"schema_version": 99})


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
