"""Hardened prompts for judges that build their own."""

from collections.abc import Sequence
from string import Formatter
from typing import Self

from cfe_guard._hardening import Fence, fresh_nonce
from cfe_guard._running._call import Call, current_call
from cfe_guard._types import Case, Step


class Prompt(str):
    """A prompt's whole text. `messages` is the same text for a chat model."""

    system: str
    user: str

    def __new__(cls, user: str, system: str = "") -> Self:
        prompt = super().__new__(cls, f"{system}\n\n{user}" if system else user)
        prompt.system, prompt.user = system, user
        return prompt

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.user, self.system

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.user}]


def harden(
    template: str,
    case: Case | None = None,
    /,
    *,
    system: str = "",
    **fields: str | Sequence[str] | None,
) -> Prompt:
    """Fill a `str.format` template with fenced values, and add the notice and the reminder.

    Inside `Guard.evaluate` this uses that evaluation's nonce, and obeys `harden=False`.

    Args:
        template: Your prompt, with a `{name}` for each untrusted value.
        case: Supplies `{question}`, `{answer}`, `{reference}` and `{context}`.
        system: Your own system message, which follows the notice.
        **fields: Further values, or replacements. A list is written one item to a line.
    """
    call = current_call()
    if call is None:
        blank = Case(question="", answer="")
        call = Call(blank, blank, Step.STANDARD, Fence(fresh_nonce()))
    values = (vars(case) if case else {}) | fields
    names = {name for _, name, _, _ in Formatter().parse(template) if name is not None}
    if missing := names - values.keys():
        raise ValueError(
            f"The template needs {sorted(missing)}, but has values only for {sorted(values)}. "
            "Write a literal brace twice."
        )
    fenced = {name: call.fence(name, _as_text(values[name])) for name in names}
    prompt = Prompt(
        call.remind(template.format(**fenced)), "\n\n".join(filter(None, (call.notice, system)))
    )
    call.sent(prompt)
    return prompt


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(str, value))
    return "" if value is None else str(value)
