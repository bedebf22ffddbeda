"""The evaluators of langchain-classic, and users' own subclasses of its evaluator types."""

import copy
from dataclasses import replace
from functools import cache, partial
from operator import is_not
from types import new_class
from typing import Any

from langchain_core.agents import AgentAction
from langchain_core.runnables import Runnable

from cfe_guard import Case
from cfe_guard._base import Effect, Steps, as_function
from cfe_guard.adapter import Grade, Scale
from cfe_guard.langchain._forms import ChainForm, MethodForm
from cfe_guard.langchain._guarded import Guarded
from cfe_guard.langchain._inputs import Slot, Values
from cfe_guard.langchain._known import UNKNOWN, evaluator_facts, own_criteria
from cfe_guard.langchain._langsmith import Row
from cfe_guard.langchain._models import invoking
from cfe_guard.langchain._private import classic_names, parses_with
from cfe_guard.langchain._subject import Route, Subject

_METHODS = {
    "StringEvaluator": "evaluate_strings",
    "PairwiseStringEvaluator": "evaluate_string_pairs",
    "AgentTrajectoryEvaluator": "evaluate_agent_trajectory",
}
# Neither answer of a pair fails by losing, and no score stands for no credit to both.
_NO_LOSER = Scale(passed=lambda score: True, fail_value=lambda score: None)


def method_of(evaluator: Any) -> str | None:
    return next((_METHODS[name] for name in classic_names(evaluator) & _METHODS.keys()), None)


class _Classic(Subject):
    def __init__(self, original: Any, given: Values) -> None:
        super().__init__(original, given)
        self.fields = dict(vars(original))
        self.method = method_of(original) or ""
        self.is_pair = self.method == "evaluate_string_pairs"
        self.has_steps = self.method == "evaluate_agent_trajectory"
        self.facts = facts = evaluator_facts(original)
        shows = None if facts is UNKNOWN else original.requires_reference or self.has_steps
        if self.is_pair or not (facts.check in ("decoy", "task") or self.wants_decoys):
            shows = False
        divisor = getattr(original, "normalize_by", None)
        ends: Any = [end / divisor for end in facts.range] if divisor else facts.range
        if not parses_with(original, facts.parser):
            facts, divisor = replace(facts, verdicts={}, labels=(), parser=""), None
            # Only a user's own code can be taken to keep to the convention for plain judges.
            is_hosts = type(original).__module__.startswith("langchain_classic.")
            ends = None if facts.high or not is_hosts else ends
        self.describe(facts, ends, shows)
        # Where a yes is a fault, or is about the reference, the answer has nothing to show for it.
        top = self.scales.declared.read(ends[1]) if facts.digests and ends else None
        if isinstance(top, Grade) and top.passed and not original.requires_reference:
            self.traits.criteria = own_criteria(original)
        if self.is_pair:
            if self.passed is not None or self.counterfactual not in ("off", None):
                raise ValueError(
                    "A pairwise evaluator has no pass to check against a counterfactual"
                )
            self.scales.declare(_NO_LOSER.amended(None, self.fail_value))
        usual_name = self.method.removeprefix("evaluate_")
        self.name = getattr(original, "evaluation_name", "") or usual_name
        self.route = self._chain = Route(self._slots(), MethodForm(facts, divisor), self._send)
        if facts.keys:
            slots = [slot._replace(key=facts.keys[slot.key]) for slot in self.route.slots]
            has_key = hasattr(original, "output_key")
            form = ChainForm(facts, divisor, original) if has_key else self.route.form
            self._chain = Route(slots, form, invoking)

    def _slots(self) -> list[Slot]:
        render = _as_lines if self.facts.keys else None
        plants = self.counterfactual == "planted_fault"
        is_context = plants and self.facts.keys.get("reference") == "context"
        roles = {"input": "question", "prediction": "answer"}
        roles |= {"prediction_b": "answer"} if self.is_pair else {}
        roles |= {"reference": "context" if is_context else "reference"}
        slots = [Slot(key, role, render) for key, role in roles.items()]
        as_text = getattr(self.original, "get_agent_trajectory", None)
        return slots + [Slot("agent_trajectory", "steps", as_text)] * self.has_steps

    def _send(self, target: Any, values: Values, config: Any) -> Effect:
        # A user's own method may take no callbacks. Its Runnables inherit them from the context.
        if config and self.facts.keys:
            values = values | {"callbacks": config.get("callbacks")}
        return Effect.of(target, f"_{self.method}", f"_a{self.method}", **values)

    def route_for(self, values: Values, kwargs: Values) -> Route:
        is_plain = not (kwargs and self.facts.keys)
        return self._chain if is_plain else self._chain._replace(send=partial(invoking, **kwargs))

    def transcript_for(self, case: Case) -> Values:
        calls = [call for turn in case.turns for call in turn.tool_calls]
        return {"steps": [(AgentAction(c.name, c.arguments, ""), c.result) for c in calls]}

    def for_row(self, row: Row) -> tuple[Route, Values]:
        if self.is_pair:
            raise TypeError("A pairwise evaluator needs two answers, and a run has one")
        original, keys, values = self.original, self.keys, {}
        roles = {"prediction": "answer"}
        if original.requires_input:
            roles["input"] = "question"
        if self.has_steps:
            row = row._replace(outputs=(outputs := dict(row.outputs)))
            steps = outputs.pop("intermediate_steps", None)
            values["agent_trajectory"] = outputs.pop("agent_trajectory", steps) or []
        if original.requires_reference or self.has_steps:
            roles["reference"] = "reference"
        for name, role in roles.items():
            values[name] = row.pick(role, keys.get(role, name), named=role in keys)
        if original.requires_reference and values["reference"] is None:
            raise ValueError(f"{self.name} needs a reference, and the example has none")
        return self.route, values


def _as_lines(value: Any) -> str:
    return "\n".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


class GuardedClassic(Guarded):
    """Comes before the evaluator's own class, and hands each call to a copy of the original."""

    @property
    def _subject(self) -> Subject:  # type: ignore[override]
        own = vars(self)
        subject: _Classic = own["_cfe_guard"]
        if any(map(is_not, map(own.get, subject.fields), subject.fields.values())):
            # A field was set, or this is a `model_copy` with another model or prompt.
            original = copy.copy(subject.original)
            vars(original).update({k: v for k, v in own.items() if k != "_cfe_guard"})
            subject = own["_cfe_guard"] = _Classic(original, subject.given)
        return subject

    def _evaluated(self, **values: Any) -> Steps[Any]:
        config = {key: values.pop(key) for key in values.keys() & {"callbacks", "tags", "metadata"}}
        subject = self._subject
        return self._returned(subject, subject.route, values, config)


class _GuardedLLMChain:
    """`LLMChain`'s ways to its model that go round `invoke`."""

    def apply(self: Any, input_list: list[Values], callbacks: Any = None) -> Any:
        return self.batch(input_list, {"callbacks": callbacks}, return_only_outputs=True)

    async def aapply(self: Any, input_list: list[Values], callbacks: Any = None) -> Any:
        return await self.abatch(input_list, {"callbacks": callbacks}, return_only_outputs=True)

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("generate() gives raw replies, which can't be guarded: use apply()")

    agenerate = generate


@cache
def _guarded_class(original: type, method: str, is_llm_chain: bool) -> type:
    bases: tuple[type, ...] = (_GuardedLLMChain,) * is_llm_chain + (GuardedClassic, original)
    namespace = {
        "__module__": __name__,
        "_wrap": staticmethod(guard_classic),
        f"_{method}": as_function(GuardedClassic._evaluated, is_async=False),
        f"_a{method}": as_function(GuardedClassic._evaluated, is_async=True),
        # A dump must not load as the unguarded class.
        "is_lc_serializable": classmethod(lambda cls: False),
    }
    if not issubclass(original, Runnable):
        bases += (Runnable,)
        namespace["name"] = getattr(original, "name", None)
    return new_class(f"Guarded{original.__name__}", bases, exec_body=lambda n: n.update(namespace))


def guard_classic(original: Any, given: Values) -> Any:
    subject, guarded = _Classic(original, given), copy.copy(original)
    kind = _guarded_class(original.__class__, subject.method, "LLMChain" in classic_names(original))
    object.__setattr__(guarded, "__class__", kind)
    vars(guarded)["_cfe_guard"] = subject
    return guarded
