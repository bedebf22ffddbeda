"""What an adapter's `guard` was given, and the record of it that a host's log can hold."""

import json
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, cast

from pydantic import BaseModel

from cfe_guard._base import GuardError, GuardWarning, digest
from cfe_guard._guard import Guard
from cfe_guard._types import Grade, Options, Scale

KEY = "cfe_guard"
"""The name under which every host holds the guard's result."""
_RECORD_VERSION = 2
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class HostOptions(Options, total=False):
    """The keywords that every adapter's `guard` takes."""

    passed: Any
    fail_value: Any
    reference_key: str | None


class Setup:
    """The keywords of one call of an adapter's `guard`, and the `Guard` that they make.

    Args:
        given: The keywords. One of `own_options` that is `None` counts as not given.
        earlier: The setup of an evaluator that is being guarded again. `given` goes before it.

    Attributes:
        given: Both together. It may hold the secret.
        keys: The options named like `reference_key`, by the field of a case that they locate.
        options: Those that are `Guard`'s, in its form.
        fingerprint: Stands for `passed` and `fail_value`, which move scores too. It is the
            evaluator's to report.
    """

    own_options: ClassVar[tuple[str, ...]] = ("passed", "fail_value", "reference_key")
    values: ClassVar[tuple[str, Any]] = ("a value", object)
    """What the host's values are, in words and as a type."""

    def __init__(self, given: Mapping[str, Any], earlier: "Setup | None" = None) -> None:
        own = self.own_options
        self.given: dict[str, Any]
        self.given = earlier.given_with(given) if earlier else self._without_unset(given)
        self.passed: Any = self.given.get("passed")
        self.fail_value: Any = self.given.get("fail_value")
        kinds = {"passed": Collection | self.values[1], "fail_value": self.values[1]}
        for name, kind in kinds.items():
            if not (isinstance(value := self.given.get(name), kind | None) or callable(value)):
                raise TypeError(f"{name} must be {self.values[0]} or a function, not {value!r:.60}")
        scale = [_described(self.passed), _described(self.fail_value)]
        self.fingerprint = repr(scale) if any(scale) else ""
        self.keys: dict[str, str] = {}
        for name in (name for name in own if name.endswith("_key") and name in self.given):
            if not isinstance(key := self.given[name], str):
                raise TypeError(f"{name} must name an entry with a string, not {key!r:.60}")
            if not key.strip(". "):
                raise ValueError(f"{name} must name an entry, not {key!r}")
            self.keys[name.removesuffix("_key")] = key
        self.options = cast(Options, {k: v for k, v in self.given.items() if k not in own})
        if self.options.get("checker") is not None:
            self.options["checker"] = self.as_checker(self.options["checker"])
        self.guard = Guard(**self.options)

    def given_with(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """These keywords, and further ones over them."""
        return self.given | self._without_unset(given)

    def _without_unset(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in given.items() if v is not None or k not in self.own_options}

    def check_keys(self, present: Collection[str], roles: Collection[str]) -> None:
        """Raise unless the keys given for these fields are among the inputs."""
        for role, key in self.keys.items():
            if role in roles and key not in present:
                inputs = f"the judge's input keys are {[*present]}"
                raise ValueError(f"{role}_key is {key!r}, but {inputs}")

    def check_passed(self, values: Collection[str]) -> None:
        """Raise if `passed` names none of the only values that the evaluator can give."""
        if self.passed is None or callable(self.passed):
            return
        grades = map(Scale().amended(self.passed).read, values)
        if not any(isinstance(grade, Grade) and grade.passed for grade in grades):
            given = ", ".join(values)
            raise ValueError(f"passed={self.passed!r} matches none of the values given: {given}")

    def check_counterfactual(self, name: str, suited: set[str], needs: Mapping[str, str]) -> None:
        """Raise if the user's counterfactual would be idle, or would accuse honest answers.

        `needs` says what each kind needs of an evaluator. `rerun` stands for `paper` too.
        """
        kind = "rerun" if (asked := self.counterfactual) == "paper" else asked
        if kind and kind in needs and kind not in suited:
            choices = " or ".join(map(repr, [*sorted(suited), "off"]))
            raise ValueError(
                f"counterfactual={asked!r} doesn't suit {name}: it needs {needs[kind]}. "
                f"This one takes {choices}."
            )

    def as_checker(self, given: Any) -> Any:
        """Override this to let `checker=` be a model of the host's own type."""
        return given

    @property
    def enforce(self) -> bool:
        return self.guard._settings.enforce

    @property
    def counterfactual(self) -> str | None:
        """The one that the user asked for, by name or through a preset."""
        return self.guard._settings.counterfactual

    def cache_key(self, settings: object, special: Callable[[Any], Any]) -> str:
        """Stands for all that can change an outcome, where a host caches outcomes.

        Args:
            settings: What the evaluator was built with, in any containers.
            special: Returns what is to stand for one of the host's own objects, or else `None`.
        """
        own = [self.given.get(name) for name in (*self.own_options, "strict")]
        return digest(self.guard.fingerprint, _stable([own, self.enforce, settings], special))

    def record(self, earlier: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The options that a log can hold, and the names of the rest, over an `earlier` record."""
        given = {**earlier["options"], **self.given} if earlier else self.given
        given = {name: value for name, value in given.items() if value is not None}
        logged = {name: v for name, v in given.items() if name != "secret" and _is_plain(v)}
        unlogged = sorted(given.keys() - logged.keys())
        unlogged += [name for name in (earlier or {}).get("unlogged", ()) if name not in self.given]
        return {"schema_version": _RECORD_VERSION, "options": logged, "unlogged": unlogged}

    @staticmethod
    def recorded(record: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """A record's options under those given now. Raises `ValueError` if any is lost."""
        if record["schema_version"] > _RECORD_VERSION:
            raise ValueError("This log comes from a newer cfe-guard: upgrade to use it.")
        if lost := [name for name in record["unlogged"] if name not in given]:
            raise ValueError(f"This run's guard had {', '.join(lost)}, which a log doesn't hold.")
        options = {**record["options"], **given}
        # In format 1, a guard with no `harden` hardened every call.
        is_hardened = record["schema_version"] == 1 and not options.get("preset")
        return {"harden": True} | options if is_hardened else options


def _described(value: object) -> str:
    """The same in every process, which neither a function's `repr` nor a set's is."""
    if callable(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    if isinstance(value, set | frozenset):
        return repr(sorted(map(repr, value)))
    return "" if value is None else _ADDRESS.sub("", repr(value))


def _stable(value: Any, special: Callable[[Any], Any]) -> object:
    """As JSON that is the same in every process."""
    if (name := special(value)) is not None:
        return name
    if isinstance(value, list | tuple):
        return [_stable(item, special) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(str(_stable(item, special)) for item in value)
    if isinstance(value, dict | BaseModel):
        return _stable(list(dict(value).items()), special)
    if code := getattr(value, "__code__", None):  # every lambda has the same name
        held = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        value = (code.co_code.hex(), code.co_consts, code.co_names, held)
    return _ADDRESS.sub("", repr(value))


def _is_plain(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def guard_each(
    existing: Any,
    given: dict[str, Any],
    guard_one: Callable[[Any, dict[str, Any]], Any],
    lacks_judge: Callable[[Any], bool],
) -> Any:
    """Guard one evaluator, or a list, in which those with no judge are left as they are."""
    if not isinstance(existing, list | tuple):
        return guard_one(existing, given)
    if existing and all(map(lacks_judge, existing)):
        why = "No evaluator in this list has a judge, so there is nothing to guard."
        report_gap(why, strict=given.get("strict"))
    return [each if lacks_judge(each) else guard_one(each, given) for each in existing]


def report_gap(text: str, *, strict: bool | None, stacklevel: int = 3) -> None:
    """Warn, or raise under `strict`, of protection that won't apply, before any case is graded."""
    if strict:
        raise GuardError(text)
    warnings.warn(f"cfe-guard: {text}", GuardWarning, stacklevel=stacklevel + 1)
