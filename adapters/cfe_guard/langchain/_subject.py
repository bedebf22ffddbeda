"""What holds for the whole life of a guarded evaluator."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig

from cfe_guard import Case
from cfe_guard._base import Effect
from cfe_guard._kit import Setup
from cfe_guard.adapter import Kind, Traits
from cfe_guard.langchain._forms import Form
from cfe_guard.langchain._inputs import Slot, Values
from cfe_guard.langchain._known import Facts
from cfe_guard.langchain._langsmith import Row, score_feedback
from cfe_guard.langchain._models import Checker, model_in, model_under
from cfe_guard.langchain._scales import Scales
from cfe_guard.langchain._traffic import tapped
from cfe_guard.langchain._transcripts import as_messages


class Route(NamedTuple):
    """One way to call an evaluator. `send` gets the subject's `target`, the inputs and a config."""

    slots: list[Slot]
    form: Form
    send: Callable[[Any, Values, RunnableConfig | None], Effect]


class Subject(Setup):
    """An evaluator and its guard's options. Each kind has a subclass, which calls `describe`.

    Attributes:
        name: The feedback key.
        route: How to call it, unless `route_for` or `for_row` gives another way.
        target: Gives the copy of it that runs, with or without hardening.
        is_pair: It picks one of two answers, so a rerun passes if it picks the same.
        may_hide_calls: A run with no model call in sight still counts as judged.
        shares_messages: Whether the messages that reach a model may belong to a prompt template.
    """

    own_options = (*Setup.own_options, "answer_key", "question_key", "context_key", "keep_type")
    name: str
    route: Route
    is_async = is_pair = may_hide_calls = False
    shares_messages = True

    def __init__(self, original: Any, given: Values) -> None:
        super().__init__(given)
        self.original, self.keep_type = original, bool(self.given.get("keep_type"))
        self.wants_decoys = self.counterfactual in ("rerun", "paper")
        self.target = cache(partial(tapped, original))

    def as_checker(self, given: Any) -> Any:
        if not isinstance(given, Runnable):
            return given
        # A model with structured output is a chain, whose first step is the model.
        model = model_under(first := getattr(given, "first", given))
        return Checker(model_in(first) if model else given, isinstance(model, BaseChatModel))

    def describe(self, facts: Facts, ends: Any, shows: bool | None) -> None:
        """`ends` are the lowest and the highest score, if the host promises any."""
        kind = Kind(facts.check) if facts.check not in ("decoy", None) else Kind.REFERENCE
        self.traits = Traits(kind, shows, quotable=facts.quotable, rubric=facts.rubric)
        self.scales = Scales(self, self.traits, ends, facts.high == "good" if facts.high else None)

    @cached_property
    def model(self) -> Any:
        """The judge's model, for the guard's own prompts. `None` if it is out of reach."""
        return model_in(self.original)

    def route_for(self, values: Values, kwargs: Values) -> Route:
        """For `invoke`."""
        return self.route

    def for_row(self, row: Row) -> tuple[Route, Values]:
        """For a row of a LangSmith experiment."""
        raise NotImplementedError

    def values_for(self, case: Case) -> Values:
        """The inputs for a case that comes from a command, and not from the evaluator's caller."""
        given = vars(case) | {"context": "\n\n".join(case.context)}
        if case.turns and self.traits.kind is Kind.TASK:
            given |= self.transcript_for(case)
        return {slot.key: given.get(slot.role) or "" for slot in self.route.slots}

    def transcript_for(self, case: Case) -> Values:
        """A case's turns as the evaluator takes them, by the role of the input."""
        return {"answer": as_messages(case.turns)}

    def feedback(self, output: Any) -> list[Values]:
        """The output as LangSmith feedback."""
        return [score_feedback(self.name, output)]
