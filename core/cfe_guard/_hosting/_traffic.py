"""The one record of what passed between an evaluator and its models in a run."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import ValidationError

from cfe_guard._base import Effect, JudgeError, Steps, error_summary
from cfe_guard._replies import check_for_outage, final_text, is_misreading, is_turned_away
from cfe_guard._running import Call
from cfe_guard._types import Case, Reply, Step

EMPTY = "the reply was empty"


class Exchange(NamedTuple):
    prompt: str
    reply: Reply
    model: str


class Traffic:
    """An adapter tells it of each model call, with `heard` or `failed`, and it tells the guard.

    Args:
        call: `None` for a run that the guard didn't ask for, such as a logged one.

    Attributes:
        exchanges: The calls that got a reply.
        failures: By prompt, the errors that no retry made good.
        unreadable: For the adapter to set, if a reply lacks what it was asked for.
    """

    def __init__(self, call: Call | None) -> None:
        self.call = call
        self.exchanges: list[Exchange] = []
        self.failures: dict[str, BaseException] = {}
        self.unreadable = ""
        self._reported = 0
        if call:
            call._outage = self.raise_outage

    def raise_outage(self) -> None:
        """Raise a provider's failure that no retry made good, even if the evaluator caught it."""
        for error in self.failures.values():
            if isinstance(error, Exception) and not _is_unusable(error):
                raise error
        for reply in self.replies:
            check_for_outage(reply.stop_reason)

    def heard(self, prompt: str, reply: Reply, model: str = "") -> None:
        """`prompt` is all the text of all the messages, as the model got them."""
        self._count(prompt)
        self.failures.pop(prompt, None)
        self.exchanges.append(Exchange(prompt, reply, model))
        if self.call:
            # No stop reason, since a retry or a panel may outlive one cut reply.
            self.call.received(
                reply.text, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens
            )

    def failed(self, prompt: str, error: BaseException) -> None:
        self._count(prompt)
        self.failures[prompt] = error

    def making(self, send: Effect, prompt: str, as_reply: Callable[[Any], Reply]) -> Steps[Any]:
        """Make one model call and report it, unless a hook of the host's has done that."""
        reported = self._reported
        try:
            output = yield send
        except Exception as error:
            if self._reported == reported:
                self.failed(prompt, error)
            raise
        if self._reported == reported:
            self.heard(prompt, as_reply(output))
        return output

    def unparsed(self, prompt: str, error: Exception) -> None:
        """After `heard` or `failed`, where a model that parses its own replies has raised."""
        text = None if prompt in self.failures else self.last_reply
        is_invalid = isinstance(error, ValidationError | json.JSONDecodeError)
        if text == "" or is_invalid or _is_unusable(error):
            self.unreadable = self.unreadable or text or error_summary(error)
            self.failures.pop(prompt, None)

    def _count(self, prompt: str) -> None:
        self._reported += 1
        if self.call and prompt not in self.failures:  # a retry is no new call
            self.call.sent(prompt)

    @property
    def replies(self) -> list[Reply]:
        """Less those that the evaluator asked for again."""
        if len(self.exchanges) == 1:
            return [self.exchanges[0].reply]
        return list({(each.model, each.prompt): each.reply for each in self.exchanges}.values())

    @property
    def words(self) -> str:
        """All the replies, as a rationale."""
        return "\n\n".join(each.reply.text for each in self.exchanges)

    @property
    def last_reply(self) -> str:
        return self.exchanges[-1].reply.text if self.exchanges else ""

    def why_unreadable(self) -> str:
        """Set if a reply was cut short, refused or `unreadable`, or if the last one is blank."""
        try:
            texts = [final_text(reply.text, reply.stop_reason) for reply in self.replies]
        except JudgeError as error:
            return str(error)
        return self.unreadable or (EMPTY if texts and not texts[-1] else "")

    def explains(self, error: Exception) -> bool:
        """Whether the answer or a reply could have brought about what the evaluator raised.

        Then the run has no verdict. Any other error, such as a bad key, is the host's to handle.
        """
        if _is_unusable(error):
            return True
        # The unguarded evaluator never made a rerun, so only a provider may end the eval there.
        is_rerun = self.call is not None and self.call.step is not Step.STANDARD
        is_misread = is_misreading(error) and (is_rerun or bool(self.exchanges))
        return (is_misread or bool(self.unreadable)) and not self.failures

    def shows_reference(self, case: Case) -> bool:
        """Whether a prompt has one of the references, outside the answer."""
        prompts = "".join(each.prompt for each in self.exchanges)
        rest = prompts.replace(case.answer, "", 1).lower()
        forms = [form for text in case.references for form in (text, json.dumps(text)[1:-1])]
        return any(form.strip().lower() in rest for form in forms)


def _is_unusable(error: Exception) -> bool:
    is_cut = type(error).__name__ == "LengthFinishReasonError"
    return is_cut or isinstance(error, JudgeError) or is_turned_away(error)
