"""The judge: a template, a chat model, and one retry."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cfe_guard import Case, JudgeError, Judgement, Prompt
from cfe_guard._base import Steps, adrive, digest, drive
from cfe_guard._judges import Budget, template_for, wants_digit
from cfe_guard._replies import final_text, read_verdict
from cfe_guard.adapter import Reply
from cfe_guard.openai._chat import Chat
from cfe_guard.openai._endpoint import Endpoint
from cfe_guard.openai._responses import Completion, may_be_cut
from openai import AsyncOpenAI, OpenAI

# Added to the prompt for a retry. At temperature 0 the same prompt would get the same reply.
_REMINDER = "Write the whole reply in that form and nothing else, briefly."
# Request fields that limit a reply's length or force its form, in the spellings of many servers.
_SHAPES_REPLY = re.compile(
    r"(?:max|min).*(?:tokens|length)|_predict|^stop|eos|logit|token_ids|bad_words|prefill"
    r"|guided|structur|grammar|schema|regex|ebnf|format|mime|tool|function",
    re.IGNORECASE,
)


class OpenAIJudge:
    """A judge for `Guard.evaluate` and `Guard.aevaluate`. Share it between threads and tasks.

    Args:
        model: The model's name at the endpoint.
        base_url: The endpoint. Default `OPENAI_BASE_URL`, or else OpenAI's.
        api_key: Default `OPENAI_API_KEY`. A local server needs none, and `""` withholds it.
        client: Your own `OpenAI` or `AsyncOpenAI`, in place of the two above. Time-outs and
            retries are set there.
        template: `"correctness"` (default), `"accuracy"`, `"faithfulness"`, `"citation"`,
            `"safety"`, `"paper"`, or your own rubric with `{answer}` in it.
        temperature: Left out if `None`, or if the model rejects it.
        max_calls: A cap on all this judge's calls. Past it, `BudgetExceeded` is raised.
        max_tokens: Likewise for the tokens of all its calls together, not of one reply.
        extra_body: Further fields for each request, such as `reasoning_effort`.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        client: OpenAI | AsyncOpenAI | None = None,
        template: str | None = None,
        temperature: float | None = 0.0,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ValueError("model must be the name of a model at the endpoint")
        temperature, extra_body = _checked_temperature(temperature), _checked_body(extra_body)
        self.model = model
        self._template = template_for(template)
        self._endpoint = Endpoint(base_url, api_key, client)
        budget = Budget(max_calls, max_tokens)
        self._chat = Chat(self._endpoint, model, temperature, budget)
        self._extra_body = extra_body
        self.check, self.quotable = self._template.check, self._template.quotable
        self.shows_reference = "reference" in self._template.fields
        self.fingerprint = digest(model, self._template.fingerprint, temperature, extra_body)

    def __repr__(self) -> str:
        return f"OpenAIJudge({self.model!r}, template={self._template.name!r})"

    @property
    def base_url(self) -> str:
        """The endpoint, wherever it was set."""
        return self._endpoint.url.rstrip("/")

    def __call__(self, case: Case) -> Judgement:
        return drive(self._grade(case))

    async def acall(self, case: Case) -> Judgement:
        return await adrive(self._grade(case))

    def ask(self, prompt: Prompt) -> Reply:
        """Send one of the guard's own prompts, free of the limits and formats in `extra_body`."""
        return drive(self._ask(prompt))

    async def aask(self, prompt: Prompt) -> Reply:
        return await adrive(self._ask(prompt))

    def _grade(self, case: Case) -> Steps[Judgement]:
        if not isinstance(case, Case):
            raise TypeError(f"case must be a cfe_guard.Case, not {type(case).__name__}")
        try:
            template = self._template.for_case(case)
        except JudgeError as error:
            return Judgement(None, rationale=str(error), calls=0)

        def read(reply: Completion) -> Judgement:
            return template.read(_whole_text(reply), case)

        prompt = template.prompt(case)
        reply = yield from self._send(prompt, self._extra_body, template.schema, read)
        try:
            judgement = read(reply)
        except JudgeError as error:
            judgement = Judgement(None, rationale=str(error), details={"reply": reply.text})
        return replace(
            judgement,
            calls=reply.calls,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
        )

    def _ask(self, prompt: Prompt) -> Steps[Reply]:
        def read(reply: Completion) -> None:
            text = _whole_text(reply)
            if wants_digit(prompt) and read_verdict(text, ("0", "1")) is None:
                raise JudgeError("the reply is neither 0 nor 1")

        prompt = prompt if isinstance(prompt, Prompt) else Prompt(prompt)
        reply = yield from self._send(prompt, _without_limits(self._extra_body), None, read)
        if reply.prompt_fault:
            raise JudgeError(reply.prompt_fault)
        return reply

    def _send(
        self,
        prompt: Prompt,
        extra_body: dict[str, Any],
        schema: dict[str, Any] | None,
        read: Callable[[Completion], object],
    ) -> Steps[Completion]:
        """Send the prompt, and once more if `read` raises or the prompt may have been cut."""
        first = yield from self._chat.complete(prompt, extra_body, schema)
        if first.prompt_fault:
            return first
        if not (is_doubtful := may_be_cut(prompt, first.input_tokens)):
            with suppress(JudgeError):
                read(first)
                return first
        longer = Prompt(f"{prompt.user} {_REMINDER}", prompt.system)
        second = yield from self._chat.complete(longer, extra_body, schema)
        # Only a cut can give the longer prompt the same length.
        if is_doubtful and second.input_tokens == first.input_tokens:
            cut = f"the server cut the prompt to {first.input_tokens:,} tokens"
            second = replace(second, prompt_fault=f"{cut}. Raise its context length")
        return replace(
            second,
            calls=2,
            input_tokens=first.input_tokens + second.input_tokens,
            output_tokens=first.output_tokens + second.output_tokens,
        )


def _whole_text(reply: Completion) -> str:
    """Raises `JudgeError` unless the model read the whole prompt and finished its reply."""
    if reply.prompt_fault:
        raise JudgeError(reply.prompt_fault)
    if not final_text(reply.text, reply.stop_reason):
        raise JudgeError("the reply is empty")
    return reply.text


def _without_limits(body: dict[str, Any]) -> dict[str, Any]:
    """A grader's one-token limit or forced format would turn a quotation into nonsense."""
    return {
        name: _without_limits(value) if isinstance(value, dict) else value
        for name, value in body.items()
        if not _SHAPES_REPLY.search(name)
    }


def _checked_temperature(value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 2:
        raise ValueError(f"temperature must be a number from 0 to 2, or None, not {value!r}")
    return float(value)


def _checked_body(given: Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        body: dict[str, Any] = json.loads(json.dumps({**(given or {})}, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ValueError(f"extra_body must be a dict of plain JSON: {error}") from None
    # The client would let these replace the hardened prompt, or break the reply's format.
    if own := sorted(body.keys() & {"model", "messages", "stream", "response_format"}):
        raise ValueError(f"extra_body can't set {own[0]!r}, which the judge sets itself")
    return body
