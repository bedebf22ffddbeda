"""Hardened prompts for judges that build their own."""

from collections.abc import Sequence
from string import Formatter

from cfe_guard._hardening import Fence, fresh_nonce
from cfe_guard._running._call import Call, current_call
from cfe_guard._types import Case, Prompt, Step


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
    fence = under_way._own_fence if under_way else Fence(fresh_nonce)
    call = under_way if under_way and under_way.hardening else _call_with(fence)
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
    if under_way:
        under_way.sent(prompt)
    return prompt


def _call_with(fence: Fence | None) -> Call:
    blank = Case(question="", answer="")
    return Call(blank, blank, Step.STANDARD, fence)


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(str, value))
    return "" if value is None else str(value)
