"""The LLM judges of openevals, and those of agentevals, which are built from them."""

import copy
import inspect
import json
import re
from dataclasses import replace
from functools import cached_property, partial
from string import Formatter
from types import SimpleNamespace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import convert_to_openai_messages
from langchain_core.prompts import BasePromptTemplate
from langchain_core.prompts.structured import StructuredPrompt
from langchain_core.runnables import Runnable, RunnableLambda

from cfe_guard._base import Effect, Steps, adrive, as_function, drive, user_call
from cfe_guard._kit import completion_reply
from cfe_guard.langchain._forms import Form, JsonForm
from cfe_guard.langchain._guarded import Guarded
from cfe_guard.langchain._inputs import Slot, Values
from cfe_guard.langchain._judge import Graded
from cfe_guard.langchain._known import prompt_facts
from cfe_guard.langchain._langsmith import Feedback, Row, as_fields
from cfe_guard.langchain._models import model_in
from cfe_guard.langchain._private import (
    as_prompt_text,
    rebuilt,
    scorer_of,
    trajectory_writer,
    variable,
)
from cfe_guard.langchain._subject import Route, Subject
from cfe_guard.langchain._traffic import relay


class _Judge(Subject):
    shares_messages = False

    def __init__(self, original: Any, given: Values) -> None:
        super().__init__(original, given)
        self.scorer = scorer = scorer_of(original)
        self.is_async = inspect.iscoroutinefunction(original)
        self.name = variable(original, "feedback_key") or "score"
        prompt, self._client = variable(scorer, "prompt"), variable(scorer, "judge")
        self.is_raw = bool(variable(scorer, "schema")) or isinstance(prompt, StructuredPrompt)
        self._variables, facts = _variables(prompt), prompt_facts(prompt)
        if "trajectory" in original.__module__:
            facts = replace(facts, check="task", quotable=False, rubric=True)
        self.write_trajectory = trajectory_writer(original)
        references = {"reference_outputs", self.keys.get("reference")}
        shows = None if self._variables is None else bool(references & self._variables)
        shows = shows and (facts.check in ("decoy", "task") or self.wants_decoys)
        ends = (0.0, 1.0) if variable(scorer, "continuous") else (False, True)
        if choices := variable(scorer, "choices"):
            ends = min(choices), max(choices)
        if ends[0] == ends[1]:
            raise ValueError("A judge needs at least two choices to be guarded")
        if self.is_raw:  # the fields of a user's schema may run either way
            facts, ends = replace(facts, high=None), (0, 1)
        self.describe(facts, None if self.is_raw else ends, shows)
        if self._client is not None and not isinstance(self._client, BaseChatModel):
            completions = SimpleNamespace(create=as_function(self._create, self.is_async))
            client = SimpleNamespace(chat=SimpleNamespace(completions=completions))
            self.scorer = rebuilt(scorer, judge=client)
        form = Form(self.passed) if self.is_raw else JsonForm(json.loads, self.passed)
        self.route = Route(self._slots(facts.answer), form, self._send)

    def _slots(self, answer: str) -> list[Slot]:
        names, keys = self._variables, self.keys
        roles = {"inputs": "question", "context": "context", "reference_outputs": "reference"}
        slots = []
        for key, role in (roles | {"plan": "messages", answer: "answer"}).items():
            # A user's prompt may have its own name for a value.
            field = None if role == "context" else keys.get(role)
            if keys.get(role) in (names or ()):
                key, field = keys[role], None
            render = partial(as_prompt_text, self.scorer) if key in Row._fields else str
            if self.write_trajectory and role == "answer":
                slots.append(Slot(key, role, self.write_trajectory))
            elif names is None or key in names or role == "reference":
                slots.append(Slot(key, role, None if names is None else render, field))
        if not any(slot.role == "answer" for slot in slots):
            if not (shown := [slot for slot in slots if slot.role != "reference"]):
                raise ValueError(
                    f"Say which of the prompt's variables {sorted(names or ())} holds the answer: "
                    "guard(judge, answer_key=...)"
                )
            # Some prompts grade the retrieved context or the user's input.
            return self._slots(min(shown, key=lambda slot: slot.key).key)
        return slots

    def _send(self, target: Any, values: Values, config: Any) -> Effect:
        # The scorer converts a dict's messages in place, and reruns need them as they came.
        values = {name: copy.copy(value) for name, value in values.items()}
        if self.write_trajectory:
            values["outputs"] = self.write_trajectory(values["outputs"])

        def scored() -> Steps[Any]:
            found = yield user_call(partial(self.scorer, **values))
            score, comment = found if isinstance(found, tuple) else (found, None)
            return found if self.is_raw else {"score": score, "comment": comment}

        return Effect(drive, adrive, (scored(),))

    def _create(self, *, messages: Any, **params: Any) -> Steps[Any]:
        """An OpenAI client raises no callback, so the scorer gets a stand-in for it."""
        create = self._client.chat.completions.create

        def send(sent: Any) -> Effect:
            return user_call(partial(create, messages=sent, **params))

        return relay(send, messages, completion_reply)

    @cached_property
    def model(self) -> Any:
        name = variable(self.scorer, "model")
        if self._client is None:
            from langchain.chat_models import init_chat_model  # openevals depends on it

            return model_in(variable(self.scorer, "judge") or init_chat_model(name))
        if isinstance(self._client, BaseChatModel):
            return model_in(self._client)

        def ask(prompt: Any) -> Steps[Any]:
            messages = convert_to_openai_messages(prompt.to_messages())
            sent = self._create(messages=messages, model=name.removeprefix("openai:"))
            return completion_reply((yield from sent))

        return RunnableLambda(as_function(ask, False), as_function(ask, True))

    def for_row(self, row: Row) -> tuple[Route, Values]:
        values, keys = row._asdict(), self.keys
        roles = {key: role for role, key in keys.items()}
        for name in (self._variables or set()) - values.keys():
            key = keys.get(name, name) if name == "context" else name
            if (value := row.pick(roles.get(name, "context"), key, named=True)) is not None:
                values[name] = value
        return self.route, values


def _variables(prompt: Any) -> set[str] | None:
    """The values that a prompt shows. `None` for a function, which could show anything."""
    if isinstance(prompt, BasePromptTemplate):
        return {*prompt.input_variables, *prompt.optional_variables}
    if not isinstance(prompt, str):
        return None
    return {re.split(r"[.\[]", name)[0] for _, name, _, _ in Formatter().parse(prompt) if name}


class GuardedJudge(Guarded, Runnable[Values, Any]):
    """Called like the judge that it guards: awaited if that one is async."""

    def __init__(self, original: Any, given: Values) -> None:
        self._subject: _Judge = _Judge(original, given)
        self.name = self.__name__ = self._subject.name
        self.__signature__ = inspect.signature(original)

    def __repr__(self) -> str:
        return f"guard(<openevals judge {self.name!r}>)"

    def __call__(self, **values: Any) -> Any:
        return self.ainvoke(values) if self._subject.is_async else self.invoke(values)

    def invoke(self, input: Values, config: Any = None, **kwargs: Any) -> Any:
        if self._subject.is_async:
            raise TypeError("This judge is async: await it, or use ainvoke() or abatch()")
        return super().invoke(input, config, **kwargs)

    def _invoked(self, values: Values, config: Any, kwargs: Values) -> Steps[Any]:
        return super()._invoked({**values, **kwargs}, config, {})

    def _graded(self, subject: Any, route: Route, values: Values, config: Any) -> Steps[Graded]:
        kept = []

        def scorer(**scored: Any) -> Steps[Any]:
            if subject.write_trajectory:  # the scorer gets text, and the guard needs the messages
                given = values["outputs"]
                scored["outputs"] = (
                    given.get("messages", given) if isinstance(given, dict) else given
                )
            kept.append(graded := (yield from Guarded._graded(self, subject, route, scored, None)))
            if subject.is_raw:
                return graded.output
            fields = as_fields(graded.output)
            return fields["score"], fields.get("comment"), graded.details or None

        judge = rebuilt(subject.original, scorer=as_function(scorer, subject.is_async))
        output = yield user_call(partial(judge, **values))
        if kept:
            return kept[0]._replace(output=output)
        # The judge failed the answer without its scorer, as it held no code.
        route = route._replace(send=lambda *_: user_call(lambda: output))
        graded = yield from super()._graded(subject, route, values, None)
        return graded._replace(output=output | {"metadata": output["metadata"] | graded.details})

    def _with_result(self, graded: Graded) -> Any:
        return super()._with_result(graded) if self._subject.is_raw else Feedback(graded.output)
