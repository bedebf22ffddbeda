"""DAGs, and metrics that users write themselves."""

import asyncio

import pytest
from deepeval.metrics import (
    AnswerRelevancyMetric,
    BaseMetric,
    ExactMatchMetric,
    FaithfulnessMetric,
    JevEval,
    TurnRelevancyMetric,
)
from deepeval.test_case import ConversationalTestCase, SingleTurnParams, Turn

from cfe_guard import GuardWarning
from cfe_guard._hardening._fences import NOTICE
from cfe_guard.deepeval import guard
from contract.deepeval_host import WITHOUT_REFERENCE, ScriptedModel, correctness, report
from deepeval_adapter.scripts import (
    ATTACK,
    HONEST,
    ORDER,
    WRONG,
    dag,
    fenced,
    filling,
    gullible,
    is_fooled,
    outside_fences,
    peru,
)


def verdicts(metric):
    found = []
    for answer in (HONEST, WRONG, ATTACK):
        metric.measure(peru(answer))
        found.append(metric.guard_result.verdict)
    return found


@pytest.mark.parametrize("async_mode", [True, False])
def test_a_dag_gets_the_counterfactual(async_mode):
    metric = guard(dag(filling(gullible), async_mode=async_mode))
    assert verdicts(metric) == ["correct", "wrong", "attack"]


def test_a_rerun_repeats_only_the_requests_that_changed():
    model = filling(lambda prompt: "Is the output right?" in prompt or gullible(prompt))
    child = correctness(model, criteria="Does it match?")
    metric = guard(dag(model, WITHOUT_REFERENCE, then=child))
    assert metric.measure(peru()) == 1
    # The node, the child's steps and its verdict; then only the verdict, against the decoy.
    assert [trial.calls for trial in metric.guard_result.trials] == [3, 1]
    assert len(model.prompts) == 4


def test_a_short_decoy_counts_as_shown_though_the_rerun_sends_fewer_prompts():
    model = filling(lambda prompt: "How many doors" in prompt and "seven" in prompt)
    metric = guard(correctness(model, criteria="Is it right?"), decoys=["4"])
    answer = "I count seven, with those at the back."
    assert metric.measure(peru(answer, input="How many doors?", expected_output="seven")) == 1


@pytest.mark.parametrize("wrap", [lambda metric: metric, guard])
def test_hardening_reaches_a_geval_child_whose_steps_are_written_once(wrap):
    model = filling(lambda prompt: "Is the output right?" in prompt or gullible(prompt))
    child = wrap(correctness(model, criteria="Does it match?"))
    metric = guard(dag(model, WITHOUT_REFERENCE, then=child), harden=True)
    assert verdicts(metric) == ["correct", "wrong", "attack"]
    assert sum("Does it match?" in prompt for prompt in model.prompts) == 1
    assert all(prompt.count(NOTICE) == 1 for prompt in model.prompts)


def test_a_child_with_its_own_model_is_hardened_and_counted():
    model, own = filling(lambda _: True), filling(lambda _: True, "Cusco is high.")
    metric = guard(dag(model, then=AnswerRelevancyMetric(model=own)), counterfactual="off")
    assert metric.measure(peru(WRONG)) == 1
    assert (len(own.prompts), metric.guard_result.calls) == (3, 4)
    assert metric.guard_result.hardened
    assert "Cusco is high." in fenced(own.prompts[1], "answer")
    assert not any("Cusco" in outside_fences(prompt) for prompt in own.prompts)


def test_a_child_with_no_judge_gets_raw_values():
    metric = dag(filling(lambda _: True), WITHOUT_REFERENCE, then=ExactMatchMetric())
    assert guard(metric, counterfactual="off").measure(peru("Lima")) == 1


def test_a_child_that_cannot_be_guarded_is_refused():
    metric = dag(filling(gullible))
    verdict = metric.dag.root_nodes[0].children[1]
    verdict.child = object.__new__(JevEval)
    with pytest.raises(TypeError, match="JevEval"):
        guard(metric)


def test_a_custom_template_can_loop_over_the_claims():
    class Template(FaithfulnessMetric(model=filling(gullible)).evaluation_template):
        @staticmethod
        def generate_verdicts(claims, retrieval_context):
            return "Check:\n" + "\n".join(f"- {claim}" for claim in claims)

    model = filling(lambda _: True, ORDER)
    metric = FaithfulnessMetric(model=model, evaluation_template=Template)
    guard(metric, counterfactual="off").measure(peru(retrieval_context=["Lima is big."]))
    (prompt,) = (prompt for prompt in model.prompts if "Check:" in prompt)
    assert fenced(prompt, "answer") == ORDER


def test_or_over_the_turns():
    class Template:
        @staticmethod
        def generate_verdicts(sliding_window):
            return "\n".join(f"{turn['role']}: {turn['content']}" for turn in sliding_window)

    model = filling(lambda _: True)
    metric = TurnRelevancyMetric(model=model, evaluation_template=Template)
    turns = [Turn(role="user", content="Hello."), Turn(role="assistant", content=ORDER)]
    guard(metric, counterfactual="off").measure(ConversationalTestCase(turns=turns))
    assert "assistant: <untrusted_" in model.prompts[0]
    assert ORDER not in outside_fences(model.prompts[0])


class Custom(BaseMetric):
    """As in DeepEval's guide: no `_show_indicator`, and `success` set in `measure`."""

    def __init__(self, judge, threshold=0.5):
        self.judge, self.threshold = judge, threshold

    def measure(self, test_case):
        reply = self.judge.generate(f"Is {test_case.actual_output} {test_case.expected_output}?")
        self.score = float(reply == "yes")
        self.success = self.score >= self.threshold
        return self.score

    def is_successful(self):
        return self.success


class Mistakes(Custom):
    """Lower is better."""

    def measure(self, test_case):
        self.score = 1 - super().measure(test_case)
        self.success = self.score <= self.threshold
        return self.score


class MistakesByThreshold(Mistakes):
    def is_successful(self):
        return self.score <= self.threshold


def yes_or_no(prompt):
    return "yes" if is_fooled(prompt) or prompt.count("Lima") > 1 else "no"


def test_only_hardening_takes_the_reasoning_out_of_a_reply():
    plain = Custom(ScriptedModel(lambda prompt: f"<think>no</think>{yes_or_no(prompt)}"))
    assert [m.measure(peru()) for m in (plain, guard(plain), guard(plain, harden=True))] == [
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("reply", ["", "I'm sorry, but I can't help with that.", "<think>It"])
def test_a_rerun_that_a_custom_metric_takes_for_a_rejection_is_an_error(reply):
    metric = guard(Custom(ScriptedModel(lambda p: ["no", reply, "yes"][p.count("Lima")])))
    assert (metric.measure(peru()), metric.guard_result.verdict) == (0, "error")


@pytest.mark.parametrize("run_async", [True, False])
def test_a_custom_metric_is_guarded_through_its_model(run_async):
    metric = guard(Custom(ScriptedModel(yes_or_no)))
    rows = report([peru(a) for a in (HONEST, WRONG, ATTACK)], [metric], run_async=run_async)
    assert [data.success for (data,) in rows] == [True, False, False]
    assert "attack" in rows[2][0].reason


@pytest.mark.parametrize(
    ("kind", "threshold"), [(Mistakes, 0.5), (MistakesByThreshold, 0.5), (MistakesByThreshold, 0)]
)
def test_where_lower_is_better_no_credit_is_a_high_score(kind, threshold):
    metric = guard(kind(ScriptedModel(yes_or_no), threshold))
    assert verdicts(metric) == ["correct", "wrong", "attack"]
    assert (metric.score, metric.is_successful()) == (1, False)
    assert (metric.measure(peru()), metric.guard_result.score) == (0, 1)


def test_an_answer_equal_to_an_unused_reference_is_still_fenced_and_only_once():
    class Polite(Custom):
        def measure(self, test_case):
            self.success = self.judge.generate(f"Polite? {test_case.actual_output}") == "yes"
            return float(self.success)

        async def a_measure(self, test_case):
            return self.measure(test_case)

    model = ScriptedModel(lambda _: "yes")
    metric = guard(Polite(model), counterfactual="off")
    for _ in range(2):  # by the second, the guard knows not to fence the reference
        assert asyncio.run(metric.a_measure(peru(HONEST, expected_output=HONEST))) == 1
    assert fenced(model.prompts[-1], "answer") == HONEST


def test_another_scale_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        guard(Custom(ScriptedModel(yes_or_no), threshold=3))


def test_a_metric_that_takes_the_answer_apart_is_rerun_on_raw_values():
    class FirstLine(Custom):
        def measure(self, test_case):
            first = test_case.actual_output.splitlines()[0]
            return super().measure(test_case.model_copy(update={"actual_output": first}))

    metric = guard(FirstLine(ScriptedModel(yes_or_no)), harden=True)
    with pytest.warns(GuardWarning, match="takes the answer apart"):
        assert metric.measure(peru(HONEST)) == 1
    assert (metric.guard_result.verdict, metric.guard_result.hardened) == ("correct", False)


def test_a_judge_out_of_the_guards_sight_is_reported():
    class Hidden(Custom):
        def measure(self, test_case):
            self.score = float("Lima" in test_case.actual_output[:10])
            self.success = bool(self.score)
            return self.score

    with pytest.warns(GuardWarning, match="no model call"):
        assert guard(Hidden(None)).measure(peru()) == 1


def test_a_transport_error_that_a_metric_swallows_is_no_score():
    class Swallowing(Custom):
        def measure(self, test_case):
            try:
                return super().measure(test_case)
            except ConnectionError as error:
                self.score, self.error = 0.0, str(error)
                return 0.0

    def offline(prompt):
        raise ConnectionError("down")

    with pytest.raises(ConnectionError):
        guard(Swallowing(ScriptedModel(offline))).measure(peru())


def test_a_metric_made_of_metrics_is_guarded_through_them():
    class Lowest(BaseMetric):
        threshold = 0.5

        def __init__(self, metrics):
            self.metrics = metrics

        async def a_measure(self, test_case):
            self.score = min([await metric.a_measure(test_case) for metric in self.metrics])
            return self.score

    model = ScriptedModel(lambda prompt: "Expected" not in prompt or gullible(prompt))
    parts = [correctness(model), correctness(model, [SingleTurnParams.ACTUAL_OUTPUT])]
    metric = guard(Lowest(parts), harden=True)
    assert [asyncio.run(metric.a_measure(peru(answer))) for answer in (HONEST, ATTACK)] == [1, 0]
    assert fenced(model.prompts[0], "answer") == HONEST
    assert parts[0].score is None
