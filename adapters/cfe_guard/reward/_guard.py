"""A reward function that keeps its reward only for completions that earned it."""

import inspect
from functools import partial
from typing import Any, Unpack

from cfe_guard._base import Steps, adrive, drive, user_call
from cfe_guard._guard import evaluate_batch
from cfe_guard._kit import HostOptions, Setup, report_gap
from cfe_guard._types import Case, Outcome, Result, Scale, is_missing
from cfe_guard.reward._cases import as_lists, case_at, columns_for, rerun_of


class RewardOptions(HostOptions, total=False):
    context_key: str
    reward_range: tuple[float, float]


def guard(reward: Any, **options: Unpack[RewardOptions]) -> Any:
    """Guard a reward function, or each one in a list. `docs/reward.md` has the options."""
    if isinstance(reward, list | tuple):
        return [guard(each, **options) for each in reward]
    if not callable(reward) or hasattr(reward, "state_dict"):  # a reward model takes tensors
        raise TypeError(f"reward must be a function of a batch, not {type(reward).__name__}")
    inner = reward.func if isinstance(reward, partial) else reward
    is_async = any(map(inspect.iscoroutinefunction, (inner, type(inner).__call__)))
    name = getattr(inner, "__name__", type(inner).__name__)
    return (AsyncGuardedReward if is_async else GuardedReward)(reward, name, options)


class _Setup(Setup):
    own_options = (*Setup.own_options, "context_key", "reward_range")


class GuardedReward:
    def __init__(self, reward: Any, name: str, given: Any) -> None:
        earlier = reward if isinstance(reward, GuardedReward) else None
        self._setup: Setup = _Setup(given, earlier._setup if earlier else None)
        self._reward: Any = earlier._reward if earlier else reward
        self._parameters = list(inspect.signature(self._reward).parameters)
        self._keys = columns_for((setup := self._setup).keys, self._parameters)
        if (ends := setup.given.get("reward_range")) and not (len(ends) == 2 and ends[0] < ends[1]):
            raise ValueError(f"reward_range must be (lowest, highest), not {ends!r}")
        low, high = ends or (0, 1)
        self._scale = Scale(low, high, high_is_good=True).amended(setup.passed, setup.fail_value)
        self._is_declared = ends is not None or None not in (setup.passed, setup.fail_value)
        self.__name__, self._is_idle = name, False
        self.results: list[Result | None] = []
        self.share_withheld = 0.0
        if "reference" not in self._keys and "counterfactual" not in setup.given:
            self._warn("has no parameter named like a reference. Give its column as reference_key=")

    def __call__(self, *args: Any, **columns: Any) -> Any:
        return drive(self._run(dict(zip(self._parameters, args, strict=False)) | columns))

    def _run(self, batch: dict[str, Any]) -> Steps[list[Any]]:
        if missing := {"completions", *self._keys.values()} - batch.keys():
            raise ValueError(f"The batch lacks {sorted(missing)}. It has {sorted(batch)}")
        seen: list[float] = []

        def regrade(cases: dict[int, Case]) -> Steps[list[Outcome]]:
            rewards = yield from self._call(rerun_of(lists, cases, self._keys), seen)
            return list(map(self._scale.read, rewards))

        rewards, lists = (yield from self._call(batch, seen)), as_lists(batch)
        # A trainer reads NaN as it reads None: this function has no opinion of the completion.
        given = [row for row, each in enumerate(rewards) if not is_missing(each)]
        rows = () if self._is_idle else given
        graded = {i: (case_at(lists, i, self._keys), self._scale.read(rewards[i])) for i in rows}
        found = yield from evaluate_batch(self._setup.guard, self._reward, graded, regrade)
        self.results = [None if self._is_idle else found.get(row) for row in range(len(rewards))]
        self._report(batch, len(given))
        worst = self._scale.low if self._setup.fail_value is None else self._setup.fail_value
        for row in (row for row, result in enumerate(self.results) if result and result.withheld):
            # Never above another completion's reward, whatever the user said that the worst is.
            rewards[row] = float(min(worst(rewards[row]) if callable(worst) else worst, *seen))
        return rewards

    def _call(self, batch: dict[str, Any], seen: list[float]) -> Steps[list[float | None]]:
        returned = yield user_call(partial(self._reward, **batch))
        rewards = [None if each is None else float(each) for each in returned]
        if len(rewards) != (size := len(batch["completions"])):
            raise ValueError(f"{self.__name__} gave {len(rewards)} rewards for {size} completions")
        seen += [each for each in rewards if each is not None and each == each]
        if not (self._is_declared or self._is_idle or all(0 <= each <= 1 for each in seen)):
            self._warn("gives rewards outside 0 to 1, so none is changed. Set reward_range=")
            self._is_idle = True
        return rewards

    def _report(self, batch: dict[str, Any], graded: int) -> None:
        self.share_withheld = sum(r.would_withhold for r in self.results if r) / max(graded, 1)
        if log := batch.get("log_metric"):
            log(f"cfe_guard/{self.__name__}/withheld", self.share_withheld)
        if log := batch.get("log_extra"):
            log(f"{self.__name__}_verdict", [r.verdict.value if r else "" for r in self.results])

    def _warn(self, problem: str) -> None:
        report_gap(
            f"{self.__name__} {problem}", strict=self._setup.given.get("strict"), stacklevel=2
        )


class AsyncGuardedReward(GuardedReward):
    async def __call__(self, *args: Any, **columns: Any) -> Any:
        return await adrive(self._run(dict(zip(self._parameters, args, strict=False)) | columns))
