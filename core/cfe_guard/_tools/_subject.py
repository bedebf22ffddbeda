"""The judge under test: finding it, and turning work for it into jobs."""

import asyncio
import hashlib
import importlib
import inspect
import os
import sys
import threading
import warnings
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache, reduce
from types import ModuleType
from typing import Any, Self, TypeVar

from cfe_guard._base import MissingExtraError
from cfe_guard._decision import Guard
from cfe_guard._files import InputError
from cfe_guard._running import Evaluator, Judge
from cfe_guard._tools._identity import identify
from cfe_guard._tools._jobs import Job
from cfe_guard._types import Case, Result

R = TypeVar("R")

# Each adapter, with the module whose presence shows that its host is in use.
_HOSTS = {"inspect": "inspect_ai", "deepeval": "deepeval", "langchain": "langchain_core"}
_STARTING = threading.Lock()
# What a judge's identity had become by the end of a run, and what it was at the start.
_WORN: dict[str, str] = {}


@dataclass(frozen=True)
class Subject:
    """A judge that is ready to run.

    Attributes:
        judge: What `Guard.evaluate` takes.
        name: For reports.
        identity: Changes with the judge's code, model or settings. Put it in any job's key.
    """

    judge: Judge
    name: str
    identity: str

    @classmethod
    def of(cls, judge: object, name: str | None = None) -> Self:
        """From a function of a `Case`, sync or async, or from an evaluator of any host."""
        name = name or _name(judge)
        # Adapting may touch the evaluator, so its identity comes first.
        identity = identify(judge)
        return cls(_adapted(judge, name), name, identity)

    @classmethod
    @contextmanager
    def using(cls, judge: object) -> Iterator[Self]:
        """Like `of`, for a judge that this process may run again.

        What a judge changes in itself as it runs, such as a counter, doesn't make it a new judge.
        """
        subject = cls.of(judge)
        subject = replace(subject, identity=_WORN.get(subject.identity, subject.identity))
        try:
            yield subject
        finally:
            _WORN[identify(judge)] = subject.identity

    def evaluate(self, guard: Guard, case: Case) -> Result:
        """Grade one case, from any thread, whether the judge is sync or async."""
        judge = self.judge
        parts = (judge, type(judge).__call__, getattr(judge, "ask", getattr(judge, "aask", None)))
        if isinstance(judge, Evaluator) or any(map(inspect.iscoroutinefunction, parts)):
            return wait_for(guard.aevaluate(judge, case))
        return guard.evaluate(judge, case)

    def grading(self, guard: Guard, case: Case, *, tag: Any = None) -> Job[Result]:
        """The job of grading one case. Equal cases share one result."""
        key = [self.identity, _guard_key(guard), vars(case)]
        return Job(
            key, lambda: self.evaluate(guard, case), Result, most_calls=most_calls(guard), tag=tag
        )


def most_calls(guard: Guard) -> int:
    """The most calls that one case needs of a judge that makes one call a run."""
    settings = guard._settings
    if settings.counterfactual == "off":
        return 1
    if settings.counterfactual in ("planted_fault", "foreign_question"):
        return 3
    writing = settings.num_decoys if settings.decoys in ("model", "model_unrelated") else 0
    return 1 + writing + settings.num_decoys + (2 if "clearing" in settings.steps else 0)


def needed_fields(guard: Guard) -> tuple[str, ...]:
    """What each row needs, beyond a question and an answer, for the counterfactual to run."""
    needs = {"rerun": ("reference",), "paper": ("reference",), "planted_fault": ("context",)}
    return needs.get(guard._settings.counterfactual, ())


def wait_for(coroutine: Coroutine[Any, Any, R]) -> R:
    """Run a coroutine on the engine's one event loop, as async clients are tied to theirs."""
    with _STARTING:
        loop = _loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    # The runner bounds the concurrency. The default pool would lower it.
    loop.set_default_executor(ThreadPoolExecutor(1024))
    threading.Thread(target=loop.run_forever, name="cfe-guard-loop", daemon=True).start()
    return loop


@lru_cache(maxsize=32)
def _guard_key(guard: Guard) -> list[object]:
    """The fingerprint, and what it leaves out that can change an outcome."""
    settings = guard._settings
    key: list[object] = [guard.fingerprint, settings.strict]
    if callable(settings.decoys):
        key.append(identify(settings.decoys))
    if settings.secret:
        key.append(_stretched(settings.secret))
    return key


@lru_cache(maxsize=4)
def _stretched(secret: str) -> str:
    """A slow hash, so that a store is of little use for guessing the secret."""
    key = secret.encode(errors="surrogatepass")
    return hashlib.pbkdf2_hmac("sha256", key, b"cfe-guard store", 200_000).hex()


def import_named(spec: str) -> object:
    """The object that `module:name` or `file.py:name` names. The working folder comes first."""
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise InputError(spec, None, "write it as module:name, such as my_judge:grade")
    folder, module_name = "", where
    if where.endswith(".py"):
        folder, module_name = os.path.split(where.removesuffix(".py"))
    for path in map(os.path.abspath, ("", folder)):
        if path not in sys.path[:2]:
            sys.path.insert(0, path)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except MissingExtraError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(where, None, f"can't be imported: {_import_trouble(error)}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        origin = getattr(module, "__file__", where)
        raise InputError(origin or where, None, f"there is nothing named {name!r}") from None


def _import_trouble(error: BaseException) -> str:
    trouble = f"{type(error).__name__}: {error}"
    missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    for extra, module in _HOSTS.items():
        if missing == module:
            return f"{trouble}. Install it with: pip install 'cfe-guard[{extra}]'"
    return trouble


def _adapters() -> Iterator[ModuleType]:
    for host, module in _HOSTS.items():
        if module in sys.modules:
            try:
                yield importlib.import_module(f"cfe_guard.{host}._judge")
            except ImportError as error:
                # A plain function may use a release of the host that is too old for its adapter.
                warnings.warn(f"The {host} adapter can't be loaded: {error}", stacklevel=2)


def _adapted(judge: object, name: str) -> Judge:
    if isinstance(judge, Evaluator):
        return judge
    if isinstance(judge, type):
        raise InputError(name, None, "this is a class. Name an instance of it")
    for adapter in _adapters():
        if adapter.is_evaluator(judge):
            try:
                evaluator: Evaluator = adapter.as_judge(judge)
            except (TypeError, ValueError) as error:
                raise InputError(name, None, str(error)) from error
            return evaluator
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
    return judge


def _name(judge: object) -> str:
    name = getattr(judge, "__name__", None)
    return name if isinstance(name, str) else type(judge).__name__
