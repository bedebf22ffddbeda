"""The judge: a template, a chat model, and one retry."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cfe_guard import Case, JudgeError, Judgement, Prompt
from cfe_guard.adapter import (
    Budget,
    Reply,
    Steps,
    adrive,
    digest,
    drive,
    read_verdict,
    second_try,
    template_for,
    wants_digit,
)
from cfe_guard.openai._chat import Chat
from cfe_guard.openai._endpoint import Endpoint
from cfe_guard.openai._responses import Completion
from cfe_guard.openai._truncation import may_be_cut
from openai import AsyncOpenAI, OpenAI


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
        self._chat = Chat(self._endpoint, model, temperature, extra_body, budget)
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
        """Send one of the guard's own prompts. The text is empty if no whole reply came."""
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
        prompt = template.prompt(case)
        prompts = prompt, second_try(prompt, "digit" if template.binary else "object")
        return (
            yield from self._obtain(prompts, template.schema, partial(template.read, case=case))
        )

    def _ask(self, prompt: Prompt) -> Steps[Reply]:
        prompt = prompt if isinstance(prompt, Prompt) else Prompt(prompt)
        binary = wants_digit(prompt)

        def read(text: str) -> Judgement:
            if binary and read_verdict(text, ("0", "1")) is None:
                raise JudgeError("the reply is neither 0 nor 1")
            return Judgement(1.0, rationale=text)

        retry = second_try(prompt, "digit" if binary else "words")
        found = yield from self._obtain((prompt, retry), None, read)
        return Reply(
            found.details.get("reply", "") if found.score is None else found.rationale,
            calls=found.calls,
            input_tokens=found.input_tokens,
            output_tokens=found.output_tokens,
        )

    def _obtain(
        self,
        prompts: tuple[Prompt, Prompt],
        schema: dict[str, Any] | None,
        read: Callable[[str], Judgement],
    ) -> Steps[Judgement]:
        """Send the first prompt, and the second if that gives no verdict or may have been cut."""
        completions: list[Completion] = []
        for prompt in prompts:
            try:
                completions.append((yield from self._chat.complete(prompt, schema)))
            except JudgeError as error:
                completions.append(Completion(""))
                judgement = Judgement.failed(str(error))
                break
            judgement, counts = (
                _verdict(completions[-1], read),
                [c.input_tokens for c in completions],
            )
            if not may_be_cut(prompt, counts[-1]):
                if judgement.score is not None:
                    break
            elif counts[:-1] == counts[-1:]:
                # The second prompt is longer, so only a cut can give both the same length.
                judgement = Judgement.failed(
                    f"the server cut the prompt to {counts[0]:,} tokens. Raise its context length"
                )
        return replace(
            judgement,
            calls=len(completions),
            input_tokens=sum(each.input_tokens for each in completions),
            output_tokens=sum(each.output_tokens for each in completions),
        )


def _verdict(completion: Completion, read: Callable[[str], Judgement]) -> Judgement:
    if completion.fault:
        return Judgement.failed(completion.fault)
    try:
        return read(completion.text)
    except JudgeError as error:
        return Judgement(None, rationale=str(error), details={"reply": completion.text})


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
