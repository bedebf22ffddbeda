"""What an adapter's `guard` was given, and the record of it that a host's log can hold."""

import json
import re
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, cast

from cfe_guard._base import GuardError, GuardWarning
from cfe_guard._decision import Guard
from cfe_guard._types import Options

_RECORD_VERSION = 2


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

    def __init__(self, given: Mapping[str, Any], earlier: "Setup | None" = None) -> None:
        own = self.own_options
        self.given: dict[str, Any]
        self.given = earlier.given_with(given) if earlier else self._without_unset(given)
        self.passed: Any = self.given.get("passed")
        self.fail_value: Any = self.given.get("fail_value")
        scale = [_described(self.passed), _described(self.fail_value)]
        self.fingerprint = repr(scale) if any(scale) else ""
        self.keys: dict[str, str] = {}
        for name in (name for name in own if name.endswith("_key") and name in self.given):
            if not isinstance(key := self.given[name], str):
                raise TypeError(f"{name} must name an entry with a string, not {key!r:.60}")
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
    return "" if value is None else re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def _is_plain(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def report_gap(text: str, *, strict: bool | None, stacklevel: int = 3) -> None:
    """Warn, or raise under `strict`, of protection that won't apply, before any case is graded."""
    if strict:
        raise GuardError(text)
    warnings.warn(f"cfe-guard: {text}", GuardWarning, stacklevel=stacklevel + 1)
