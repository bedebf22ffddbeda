"""A plain function as a judge, and `harden`, with which such a judge builds its prompt."""

from collections.abc import Awaitable, Collection, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from string import Formatter
from typing import Any, Protocol, TypeAlias

from cfe_guard._base import JudgeError, Steps, call_method, user_call
from cfe_guard._hardening import NOTICE, Fence, Hardening
from cfe_guard._judging._judge import Call, Judge, Traits
from cfe_guard._judging._run import Run
from cfe_guard._types import (
    Case,
    Cost,
    Judgement,
    Kind,
    Prompt,
    Settings,
    as_outcome,
    fresh_nonce,
)

Returned: TypeAlias = bool | float | Judgement


class Function(Protocol):
    """A function of a case, sync or async. `docs/adapters.md` lists what else it may have."""

    def __call__(self, case: Case, /) -> Returned | Awaitable[Returned]: ...


@dataclass
class FunctionCall:
    """What a function can learn about the run that it is part of, and report back.

    Attributes:
        fence: The evaluation's, or `None` under `harden=False`.
        hardened: For each prompt that the function built, whether it is hardened.
    """

    call: Call
    settings: Settings
    fence: Fence | None
    hardened: list[bool] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


_UNDER_WAY: ContextVar[FunctionCall | None] = ContextVar("cfe_guard_call", default=None)


def current_call() -> FunctionCall | None:
    """The run of a plain function that is under way in this thread or task, if any."""
    return _UNDER_WAY.get()


class FunctionJudge(Judge[Returned]):
    """The guard can't see a function's model calls, so it takes the function's word for them."""

    def __init__(self, function: Function, settings: Settings, fence: Fence | None) -> None:
        self.function, self._settings, self._fence = function, settings, fence
        self.traits = traits_of(function)
        self.fingerprint = str(getattr(function, "fingerprint", ""))

    def run(self, call: Call) -> Steps[Run[Returned]]:
        token = _UNDER_WAY.set(under_way := FunctionCall(call, self._settings, self._fence))
        try:
            twin = getattr(self.function, "acall", None)
            value = yield user_call(self.function, call.case, twin=twin)
        except JudgeError as error:
            value = Judgement.failed(str(error))
        finally:
            _UNDER_WAY.reset(token)
        self.traits = traits_of(self.function)  # a panel learns about its members as they run
        cost = Cost.of(value) if isinstance(value, Judgement) else Cost(calls=1)
        run = Run(value, as_outcome(value), gaps=under_way.gaps, is_opaque=True, stated_cost=cost)
        is_hardened = bool(under_way.hardened) and all(under_way.hardened)
        return replace(
            run, items=value.items if isinstance(value, Judgement) else (), is_hardened=is_hardened
        )

    def without_items(self, run: Run[Returned], lost: Collection[int]) -> Run[Returned]:
        if not (isinstance(run.output, Judgement) and run.output.total):
            raise NotImplementedError
        items = [
            replace(item, met=item.points < 0) if number in lost else item
            for number, item in enumerate(run.items)
        ]
        value = Judgement.from_items(items, run.output.total)
        return replace(run, output=value, grade=as_outcome(value), items=items)

    def withhold(self, run: Run[Returned]) -> Returned:
        return False

    def ask(self, prompt: Prompt) -> Steps[Any]:
        return (yield from call_method(self.function, "ask", prompt))


def traits_of(judge: Judge[Any] | Function) -> Traits:
    if isinstance(judge, Judge):
        return judge.traits
    # A user's judge may have a method or a text by one of these names.
    check, rubric = getattr(judge, "check", None), getattr(judge, "rubric", None)
    criteria = getattr(judge, "criteria", None)
    return Traits(
        criteria=[criteria] if isinstance(criteria, str) else (),
        kind=Kind(check) if check in list(Kind) else Kind.REFERENCE,
        shows_reference=bool(getattr(judge, "shows_reference", True)),
        quotable=getattr(judge, "quotable", True) is not False,
        rubric=rubric if isinstance(rubric, bool) else None,
    )


def harden(
    template: str,
    case: Case | None = None,
    /,
    *,
    system: str = "",
    **fields: str | Sequence[str] | None,
) -> Prompt:
    """Fill a `str.format` template with fenced values, and add the notice and the reminder.

    Inside `Guard.evaluate` this uses that evaluation's nonce. Only `harden=False` turns it off.

    Args:
        template: Your prompt, with a `{name}` for each untrusted value.
        case: Supplies `{question}`, `{answer}`, `{reference}` and `{context}`.
        system: Your own system message, which follows the notice.
        **fields: Further values, or replacements. A list is written one item to a line.
    """
    under_way = current_call()
    fence = under_way.fence if under_way else Fence(fresh_nonce)
    prompt = fill(template, (vars(case) if case else {}) | fields, fence, system)
    if under_way:
        under_way.hardened.append(fence is not None)
    return prompt


def fill(
    template: str, values: dict[str, Any], fence: Fence | None = None, system: str = ""
) -> Prompt:
    """A template with its values, which is hardened if there is a fence."""
    names = {name for _, name, _, _ in Formatter().parse(template) if name is not None}
    if missing := names - values.keys():
        raise ValueError(
            f"The template needs {sorted(missing)}, but has values only for {sorted(values)}. "
            "Write a literal brace twice."
        )
    texts = {name: _as_text(values[name]) for name in names}
    if fence is None:
        return Prompt(template.format(**texts), system)
    hardening = Hardening(fence)
    body = template.format(**{name: hardening.fence(name, text) for name, text in texts.items()})
    return Prompt(hardening.remind(body), "\n\n".join(filter(None, (NOTICE, system))))


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(str, value))
    return "" if value is None else str(value)
