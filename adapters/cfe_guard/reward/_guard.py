"""A reward function that keeps its reward only for completions that earned it."""

import inspect
import os
from collections import Counter
from collections.abc import Mapping
from functools import partial
from types import MethodType
from typing import Any, Unpack

from cfe_guard._base import Steps, adrive, drive
from cfe_guard._kit import HostOptions, Setup, report_gap
from cfe_guard._types import Cause, Result, Verdict
from cfe_guard.reward._batch import Batch, keys_for
from cfe_guard.reward._reruns import reward_in
from cfe_guard.reward._scoring import Scoring


class RewardOptions(HostOptions, total=False):
    completion_key: str
    question_key: str
    context_key: str
    reward_range: tuple[float, float]
    ranks: bool


def guard(reward: Any, **options: Unpack[RewardOptions]) -> Any:
    """Guard a reward function, or each one in a list. `docs/reward.md` has the options."""
    if isinstance(reward, list | tuple):
        return [guard(each, **options) for each in reward]
    if not callable(reward) or hasattr(reward, "state_dict"):  # a reward model takes tensors
        raise TypeError(f"reward must be a function of completions, not {type(reward).__name__}")
    inner = reward.func if isinstance(reward, partial) else reward
    is_async = any(map(inspect.iscoroutinefunction, (inner, type(inner).__call__)))
    name = getattr(inner, "__name__", type(inner).__name__)
    return (AsyncGuardedReward if is_async else GuardedReward)(reward, name, options)


class _Setup(Setup):
    own_options = (*Setup.own_options, "completion_key", "question_key", "context_key")
    own_options += ("reward_range", "ranks")


class GuardedReward:
    """Trainers read its name and its signature, and may pickle it or bind it as a method."""

    def __init__(self, reward: Any, name: str, given: Any) -> None:
        if inspect.isfunction(reward):  # verifiers keeps a reward's weight in an attribute.
            vars(self).update(vars(reward))
        earlier = reward if isinstance(reward, GuardedReward) else None
        # Under one secret, a prompt meets the same decoy in every process and after a restart.
        defaults = {"on_error": "keep", "secret": os.environ.get("CFE_GUARD_SECRET") or "reward"}
        self._setup: Setup = _Setup(given, earlier._setup) if earlier else _Setup(defaults | given)
        self._reward: Any = earlier._reward if earlier else reward
        parameters = self.__signature__.parameters
        self._keys = keys_for(parameters, self._setup.keys)
        self._scoring = Scoring(self._reward, name, self._setup)
        self.__name__ = name
        self.results: list[Result | None] = []
        self.share_withheld, self.totals = 0.0, Counter[str]()
        is_declared = "counterfactual" in self._setup.given or hasattr(self._reward, "check")
        if not (is_declared or "reference" in self._keys or "trace" in parameters):
            problem = "has no parameter named like a reference. Give its column as reference_key="
            report_gap(f"{name} {problem}", strict=self._setup.given.get("strict"))

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self._reward)

    def __get__(self, owner: object, kind: type | None = None) -> Any:
        return self if owner is None else MethodType(self, owner)

    def __call__(self, /, *args: Any, **arguments: Any) -> Any:
        return drive(self._run(args, arguments))

    def _run(self, args: tuple[Any, ...], arguments: dict[str, Any]) -> Steps[Any]:
        arguments = dict(zip(self.__signature__.parameters, args, strict=False)) | arguments
        batch = Batch(self._reward, arguments, self._keys)
        outputs = yield from batch.call()
        # A trainer reads NaN as it reads None: this function has no opinion of the completion.
        first = {row: r for row, r in enumerate(map(reward_in, outputs)) if r is not None}
        results, rewards = yield from self._scoring.settle(batch, first)
        self.results = [results.get(row) for row in range(len(outputs))]
        self._report(batch)
        for row, result in results.items():
            if self._setup.enforce and rewards[row] != first[row]:
                outputs[row] = _lowered(outputs[row], rewards[row], result)
            if isinstance(outputs[row], Mapping) and "score" in outputs[row]:  # verl logs these.
                counts = {f"cfe_guard_{name}": n for name, n in _counts([result]).items()}
                outputs[row] = {**outputs[row], **counts}
        return outputs[0] if batch.is_single else outputs

    def _report(self, batch: Batch) -> None:
        graded = list(filter(None, self.results))
        self.totals.update(counts := _counts(graded), completions=len(graded))
        shares = {name: count / max(len(graded), 1) for name, count in counts.items()}
        self.share_withheld, given = shares["withheld"], batch.arguments
        if log := given["trace"].record_metric if batch.is_trace else given.get("log_metric"):
            for name, share in shares.items():
                log(f"cfe_guard/{self.__name__}/{name}", share)
        if log := given.get("log_extra"):
            log(f"{self.__name__}_verdict", [r.verdict.value if r else "" for r in self.results])


class AsyncGuardedReward(GuardedReward):
    async def __call__(self, /, *args: Any, **arguments: Any) -> Any:
        return await adrive(self._run(args, arguments))

    # verl awaits only what `inspect.iscoroutinefunction` accepts, which goes by these.
    __code__, __defaults__, __kwdefaults__, __annotations__ = __call__.__code__, None, None, {}


def _counts(results: list[Result]) -> dict[str, int]:
    due = [each for each in results if each.verdict is not Verdict.WRONG]
    failed = (Verdict.UNCHECKED, Verdict.ERROR)
    unchecked = [each for each in due if each.verdict in failed and not each.would_withhold]
    return {
        "checked": len(due) - len(unchecked),
        "withheld": sum(each.would_withhold for each in due),
        "unchecked": len(unchecked),
        "unreadable": sum(each.cause is Cause.UNREADABLE for each in due),
    }


def _lowered(output: Any, reward: float, result: Result) -> Any:
    if not isinstance(output, Mapping):
        return reward
    if "score" not in output:
        return dict.fromkeys(output, reward)
    # verl reports `acc` as the accuracy, which a withheld pass must not raise.
    accuracy = {"acc": type(output["acc"])(0)} if output.get("acc") and not result.score else {}
    return {**output, "score": reward, **accuracy}
