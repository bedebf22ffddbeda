"""The judge under test, and turning work for it into jobs."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, Self

from cfe_guard._base import adrive, drive, submit
from cfe_guard._files import InputError
from cfe_guard._guard import Decision, Guard, deciding
from cfe_guard._judging import Function, Judge, Run, Stored, traits_of
from cfe_guard._tools._first_calls import needs_calls
from cfe_guard._tools._identity import Identity, identify
from cfe_guard._tools._jobs import Job, Rescored
from cfe_guard._tools._plugins import hosts_in_use
from cfe_guard._types import Case, Grade, Kind, Options, Result


@dataclass(frozen=True)
class Subject:
    """A judge that is ready to run.

    Attributes:
        judge: What `Guard.evaluate` takes.
        name: For reports.
        identity: Part of each job's key.
        version: The user's word for their code: the judge, and any function among the options.
        options: Those that the judge came with, if it was already guarded.
        host: The module whose `guard` wraps it. Blank for a plain function.
        score_changes: If there is one, each result is `Rescored` with what it gives.
    """

    judge: Function | Judge[Any]
    name: str
    identity: Identity
    version: str | None = None
    options: Options = field(default_factory=Options)
    host: str = ""
    score_changes: Callable[[Decision[Any]], str] | None = None

    @classmethod
    def of(cls, judge: object, name: str | None = None, version: str | None = None) -> Self:
        """From a function of a `Case`, sync or async, or from an evaluator of any host."""
        if version is not None and not (isinstance(version, str) and version.strip()):
            raise InputError("judge_version", None, "it must be a string that isn't blank")
        identity = identify(judge, version, name)
        name = name or name_of(judge)
        adapted, options, host = _adapted(judge, name)
        return cls(adapted, name, identity, version, options, host)

    def guard(self, options: Options) -> Guard:
        """A guard with the judge's own options, and these over them."""
        try:
            return Guard(**self.options | options)
        except (TypeError, ValueError) as error:
            if not self.options:
                raise
            raise InputError(self.name, None, f"with its own guard's options: {error}") from error

    @property
    def reads_transcripts(self) -> bool:
        is_known = getattr(self.judge, "reads_transcripts", False)
        return is_known or traits_of(self.judge).kind is Kind.TASK

    def needed_fields(self, guard: Guard) -> tuple[str, ...]:
        """What each row needs, beyond a question and an answer, for its check to run."""
        traits, settings = traits_of(self.judge), guard._settings
        if settings.counterfactual == "off":
            return ()
        if (kind := settings.kind or traits.kind) is Kind.FAITHFULNESS:
            return ("context",)
        is_used = settings.kind or traits.shows_reference is not False
        return ("reference",) if kind is Kind.REFERENCE and is_used else ()

    def grading(
        self, guard: Guard, case: Case, *, stored: Run[Any] | Grade | None = None
    ) -> Job[Result]:
        """The job of grading one case, from its `stored` first run if it has one.

        Equal cases share one result.
        """
        stored = Run(None, stored) if isinstance(stored, Grade) else stored
        judge = self.judge if stored is None else Stored(self.judge, stored)
        most_calls = guard._most_calls
        if isinstance(judge, Stored):
            most_calls = most_calls - 1 if needs_calls(guard, judge, case) else 0
        identities = [self.identity, *self._other_identities(guard)]
        work = partial(self._evaluate, guard, judge, case)
        return Job(
            [identities, _guard_key(guard), vars(case), stored and repr(stored.grade)],
            work,
            Rescored if self.score_changes else Result,
            most_calls=most_calls,
            work_within=work,
            lasting=all(identity.is_declared for identity in identities),
        )

    def _other_identities(self, guard: Guard) -> list[Identity]:
        """Of the code among the options. What came with the judge counts as part of it."""
        checker, decoys = guard._settings.checker, guard._settings.decoys
        return [
            identify(code, self.version)
            for code in (checker, decoys if callable(decoys) else None)
            if code is not None and all(code is not own for own in self.options.values())
        ]

    def _evaluate(
        self,
        guard: Guard,
        judge: Function | Judge[Any] | Stored,
        case: Case,
        max_runs: int | None = None,
    ) -> Result:
        parts = self.judge, guard._settings.checker, guard._settings.decoys
        is_async = isinstance(self.judge, Judge) or any(map(_is_async, parts))
        steps = deciding(guard, judge, case, max_runs)
        decision = submit(adrive(steps)).result() if is_async else drive(steps)
        if self.score_changes is None:
            return decision.result
        return Rescored(**dict(decision.result), score_changes=self.score_changes(decision))


def name_of(code: object) -> str:
    name = getattr(code, "__name__", None)
    return name if isinstance(name, str) else type(code).__name__


def _is_async(code: object) -> bool:
    forms = (code, type(code).__call__, getattr(code, "ask", getattr(code, "aask", None)))
    return any(map(inspect.iscoroutinefunction, forms))


def _guard_key(guard: Guard) -> list[object]:
    """The fingerprint, and what it leaves out that can change an outcome."""
    settings = guard._settings
    secret = settings.secret and _stretched(settings.secret)
    return [guard.fingerprint, settings.strict, settings.enforce, secret]


@lru_cache(maxsize=4)
def _stretched(secret: str) -> str:
    """A slow hash, so that a store is of little use for guessing the secret."""
    key = secret.encode(errors="surrogatepass")
    return hashlib.pbkdf2_hmac("sha256", key, b"cfe-guard store", 200_000).hex()


def _adapted(judge: object, name: str) -> tuple[Function | Judge[Any], Options, str]:
    if isinstance(judge, Judge):
        return judge, {}, ""
    if isinstance(judge, type):
        raise InputError(name, None, "this is a class. Name an instance of it")
    for host in hosts_in_use():
        if host.is_evaluator(judge):
            try:
                adapted = host.as_judge(judge)
                return adapted, getattr(adapted, "options", Options()), host.__package__
            except (TypeError, ValueError) as error:
                raise InputError(name, None, str(error)) from error
    kinds = "a function of one Case, an Inspect scorer, a DeepEval metric or a LangChain evaluator"
    if not callable(judge):
        raise InputError(name, None, f"this is a {type(judge).__name__}. A judge is {kinds}")
    try:
        inspect.signature(judge).bind(None)
    except TypeError:
        cause = f"this takes {inspect.signature(judge)}. A judge is {kinds}"
        raise InputError(name, None, cause) from None
    except ValueError:
        pass  # Some callables written in C have no signature.
    return judge, {}, ""
