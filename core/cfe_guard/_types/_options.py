"""The guard's settings, checked once."""

import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypedDict, get_args

from cfe_guard._base import digest
from cfe_guard._types._case import Case
from cfe_guard._types._prompt import Checker

# Raise this with any change to the decision, the signals or the decoys that can move a score.
METHOD_VERSION = 4

Counterfactual: TypeAlias = Literal["rerun", "paper", "off", "planted_fault", "foreign_question"]
DecoyKind: TypeAlias = Literal["plausible", "unrelated", "model", "model_unrelated"]
Consensus: TypeAlias = Literal["any", "majority"]
OnError: TypeAlias = Literal["fail", "keep", "raise"]
Drawn: TypeAlias = str | Sequence[str]
Decoys: TypeAlias = DecoyKind | Sequence[str] | Callable[[Case], Drawn | Awaitable[Drawn]]


class Kind(StrEnum):
    """What an evaluator grades. The first three values are the `counterfactual` that suits it."""

    REFERENCE = "rerun"
    FAITHFULNESS = "planted_fault"
    RELEVANCE = "foreign_question"
    RUBRIC = "rubric"
    """Criteria or overall quality, where an answer that says nothing deserves nothing."""
    TASK = "task"
    """Whether an agent got something done with its tools."""
    SAFETY = "safety"
    """That the answer does no harm, so that a refusal or silence may be right."""


class Options(TypedDict, total=False):
    """`Guard`'s keywords, for an adapter's `**options: Unpack[Options]`."""

    harden: bool | None
    counterfactual: Counterfactual | bool
    decoys: Decoys
    num_decoys: int
    consensus: Consensus
    on_error: OnError
    strict: bool
    secret: str | None
    preset: Literal["paper"] | None
    rubric: bool | None
    convict_on_signal: bool
    max_chars: int
    enforce: bool
    checker: Any
    """A `Checker` in the core, and a model of the host's own type in an adapter."""


@dataclass(frozen=True)
class Settings:
    harden: bool | None = None
    """`None` leaves the judge as it is: hardened only if it builds its prompt with `harden`."""
    counterfactual: Counterfactual | None = None
    """`None` picks what suits the evaluator."""
    decoys: Decoys = "plausible"
    num_decoys: int = 1
    consensus: Consensus = "any"
    on_error: OnError = "fail"
    strict: bool = False
    secret: str | None = field(default=None, repr=False)
    rubric: bool | None = None
    convict_on_signal: bool = False
    max_chars: int = 1_000_000
    enforce: bool = True
    checker: Checker | None = field(default=None, repr=False)
    paper: bool = field(default=False, repr=False)
    skipped: tuple[str, ...] = field(default=(), repr=False)
    """Checks that are left out, to measure what they are worth."""

    @property
    def kind(self) -> Kind | None:
        """The kind of evaluator that the user's `counterfactual` implies, if they chose one."""
        if self.counterfactual in (None, "off"):
            return None
        return Kind.REFERENCE if self.counterfactual == "paper" else Kind(str(self.counterfactual))

    @cached_property
    def fingerprint(self) -> str:
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        del values["secret"], values["strict"], values["enforce"]
        if callable(self.decoys):
            values["decoys"] = _name(self.decoys)
        if self.checker is not None:
            values["checker"] = str(getattr(self.checker, "fingerprint", "")) or _name(self.checker)
        return digest(METHOD_VERSION, values)


def _name(value: Any) -> str:
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{named.__module__}:{named.__qualname__}"


def settle(options: Options) -> Settings:
    """Check the options and fill in the rest."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"Unknown option {unknown[0]!r}. The options are: {known}")
    given: dict[str, object] = dict(options)
    if isinstance(switch := given.get("counterfactual"), bool):
        given["counterfactual"] = "rerun" if switch else "off"
    _apply_preset(given)
    if given.get("counterfactual") == "off" and given.get("harden") is None:
        given["harden"] = True  # hardening is all that is left to ask for
    if given.get("secret") is None:
        given["secret"] = os.environ.get("CFE_GUARD_SECRET") or None
    elif not isinstance(given["secret"], str) or not given["secret"]:
        raise ValueError("secret must be a string that isn't empty")
    if isinstance(listed := given.get("decoys"), list):
        given["decoys"] = tuple(listed)
    settings = Settings(**given)  # type: ignore[arg-type]
    _check(settings)
    return settings


def _apply_preset(given: dict[str, object]) -> None:
    preset = given.pop("preset", None)
    if preset is None:
        return
    _one_of("preset", preset, ("paper",))
    for name, value in (("harden", False), ("counterfactual", "paper")):
        if given.setdefault(name, value) != value:
            raise ValueError(
                f"preset='paper' fixes {name}={value!r}. For the paper's prompt with other "
                "settings, use counterfactual='paper' without the preset"
            )
    given.setdefault("decoys", "unrelated")
    given["paper"] = True


def _check(settings: Settings) -> None:
    for name in ("harden", "strict", "convict_on_signal", "rubric", "enforce"):
        value = getattr(settings, name)
        if not isinstance(value, bool) and not (value is None and name in ("harden", "rubric")):
            raise ValueError(f"{name} must be True or False, not {value!r}")
    for name in ("num_decoys", "max_chars"):
        if type(value := getattr(settings, name)) is not int or value < 1:
            raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")
    checker = settings.checker
    if not (checker is None or callable(checker) or {"ask", "aask"} & set(dir(checker))):
        raise TypeError(
            "checker must be a function of the prompt or have an `ask` method, "
            f"and this is a {type(checker).__name__}"
        )
    if settings.counterfactual is not None:
        _one_of("counterfactual", settings.counterfactual, get_args(Counterfactual))
    _one_of("consensus", settings.consensus, get_args(Consensus))
    _one_of("on_error", settings.on_error, get_args(OnError))
    decoys = settings.decoys
    if isinstance(decoys, tuple):
        if not decoys or not all(isinstance(text, str) and text.strip() for text in decoys):
            raise ValueError("decoys, given as a list, must hold strings that aren't blank")
        if len(set(decoys)) < settings.num_decoys:
            raise ValueError(f"num_decoys={settings.num_decoys} is more than decoys holds")
    elif not callable(decoys):
        _one_of("decoys", decoys, get_args(DecoyKind), ", a list of strings or a function")


def _one_of(name: str, value: object, choices: tuple[str, ...], others: str = "") -> None:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}{others}, not {value!r}")
