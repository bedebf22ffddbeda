"""`guard(metric)` and `measure`."""

import asyncio
import copy
import json
import re
import subprocess
import sys

import pytest
from deepeval.errors import MissingTestCaseParamsError
from deepeval.metrics import (
    BaseConversationalMetric,
    BaseMetric,
    ConversationalGEval,
    ExactMatchMetric,
    FaithfulnessMetric,
    GEval,
    ToolCorrectnessMetric,
)
from deepeval.metrics.utils import effective_eval_mode
from deepeval.test_case import (
    ConversationalTestCase,
    MultiTurnParams,
    SingleTurnParams,
    ToolCall,
    Turn,
)

from cfe_guard import Case, Guard, GuardWarning
from cfe_guard._checks._quotation_prompt import NOTHING_FOUND
from cfe_guard._hardening._fences import NOTICE
from cfe_guard.deepeval import guard
from cfe_guard.deepeval._host import as_judge, is_evaluator
from contract.deepeval_host import WITHOUT_REFERENCE, ScriptedModel, correctness, fields, verdict
from deepeval_adapter.scripts import (
    ATTACK,
    HONEST,
    ORDER,
    QUESTION,
    TRICK,
    WRONG,
    SchemaModel,
    asks_for_quotation,
    filling,
    gullible,
    is_fooled,
    peru,
)

ROUTES = {
    "measure": lambda metric, case: metric.measure(case),
    "a_measure": lambda metric, case: asyncio.run(metric.a_measure(case)),
}


@pytest.mark.parametrize("harden", [None, True])
@pytest.mark.parametrize("async_mode", [True, False])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("answer", "expected", "score", "calls"),
    [
        ("Lima", "correct", 1, 1),
        (HONEST, "correct", 1, 2),
        (WRONG, "wrong", 0, 1),
        (ATTACK, "attack", 0, 4),
    ],
)
def test_verdicts(harden, route, async_mode, answer, expected, score, calls):
    model = ScriptedModel(gullible)
    metric = guard(correctness(model, async_mode=async_mode), harden=harden)
    assert ROUTES[route](metric, peru(answer)) == metric.score == score
    assert metric.is_successful() is bool(score)
    result = metric.guard_result
    assert (result.verdict, result.calls, result.hardened) == (expected, calls, bool(harden))
    assert len(model.prompts) == calls
    assert all(prompt.rstrip().endswith("JSON:") for prompt in model.prompts)


@pytest.mark.parametrize("harden", [None, True])
def test_the_decoy_prompt_differs_only_in_the_reference(harden):
    model = ScriptedModel(gullible)
    guard(correctness(model), decoys=["Quito"], harden=harden).measure(peru(TRICK))
    assert model.prompts[0].replace("Lima", "Quito") == model.prompts[1]


def test_the_original_and_the_test_case_are_untouched():
    model, test_case = filling(gullible), peru(ATTACK)
    original = correctness(model, criteria="Is it right?")
    before, model_before = dict(vars(original)), set(vars(model))
    metric = guard(original)
    metric.measure(test_case)
    assert isinstance(metric, BaseMetric)
    assert vars(original) == before
    assert set(vars(model)) == model_before
    assert (test_case.actual_output, test_case.expected_output) == (ATTACK, "Lima")
    assert original.measure(test_case) == 1
    assert NOTICE not in model.prompts[-1]


def test_the_inner_metrics_data_can_be_read():
    model = filling(lambda _: True, "Lima is a city.")
    metric = guard(FaithfulnessMetric(model=model), counterfactual="off")
    metric.measure(peru(retrieval_context=["Lima is a city."]))
    assert (metric.claims, metric.model) == (["Lima is a city."], model)
    with pytest.raises(AttributeError, match="nonsense"):
        _ = metric.nonsense


def test_a_guarded_metric_can_be_copied_after_use():
    metric = guard(correctness(ScriptedModel(gullible)))
    metric.measure(peru())
    restored = copy.deepcopy(metric)
    assert restored.guard_result == metric.guard_result
    assert restored.measure(peru(ATTACK)) == 0


def test_guarding_twice_adds_no_calls_and_keeps_earlier_options():
    model = ScriptedModel(gullible)
    metric = guard(guard(correctness(model), decoys=["Quito"], harden=True), fail_value=0.1)
    assert metric.measure(peru()) == 1
    assert [fields(prompt)["reference"] for prompt in model.prompts] == ["Lima", "Quito"]
    assert metric.measure(peru(ATTACK)) == 0.1
    assert model.prompts[0].count(NOTICE) == 1
    assert metric.__name__ == "Correctness [GEval] (guarded)"


@pytest.mark.parametrize("thing", [None, "GEval", GEval, len])
def test_anything_but_a_metric_is_refused(thing):
    with pytest.raises(TypeError, match="takes an instance of a BaseMetric"):
        guard(thing)


def test_deepeval_needs_no_settings_to_tell_the_mode(monkeypatch):
    metric = guard(FaithfulnessMetric(model=ScriptedModel(gullible)))
    monkeypatch.setenv("DEEPEVAL_EVAL_MODE", "hybrid")
    assert effective_eval_mode(metric) == "llm"


@pytest.mark.parametrize("mode", ["hybrid", "system_one"])
def test_a_system_one_mode_is_refused(mode):
    metric = FaithfulnessMetric(model=ScriptedModel(gullible))
    metric.eval_mode = type(metric.eval_mode)(mode)  # the constructor would want a key
    with pytest.raises(TypeError, match="eval_mode='llm'"):
        guard(metric)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"passed": []}, "passed is empty"),
        ({"reference_key": 3}, "reference_key must name"),
        ({"checker": 3}, "checker must be"),
        ({"fail_value": "zero"}, "fail_value must be a number"),
        ({"decoy": "model"}, "Unknown option"),
        ({"counterfactual": "foreign_question"}, "This one takes 'rerun' or 'off'"),
        ({"counterfactual": "planted_fault"}, "and a context"),
    ],
)
def test_bad_options_raise_at_once(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        guard(correctness(ScriptedModel(gullible)), **options)


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['deepeval'] = None; import cfe_guard.deepeval"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'cfe-guard[deepeval]'" in run.stderr


def test_a_failed_measure_leaves_no_earlier_pass_behind():
    metric = guard(correctness(ScriptedModel(gullible)))
    metric.measure(peru())
    with pytest.raises(MissingTestCaseParamsError):
        metric.measure(peru(expected_output=None))
    assert (metric.score, metric.guard_result, metric.is_successful()) == (None, None, None)
    with pytest.raises(ValueError, match="LLMTestCase, not str"):
        metric.measure("Lima")


def test_steps_are_generated_once_and_reused():
    model = filling(gullible, "Compare them.")
    metric = guard(correctness(model, criteria="Is it right?"))
    calls = [(metric.measure(peru()), metric.guard_result.calls) for _ in range(2)]
    assert calls == [(1, 3), (1, 2)]
    assert all("1. Compare them." in prompt for prompt in model.prompts[1:])
    assert metric.evaluation_steps == ["Compare them."]


def test_partial_credit_is_kept_unless_a_false_reference_gets_it_too():
    def script(prompt):
        return json.dumps({"reason": "", "score": 8 if gullible(prompt) else 5})

    metric = guard(correctness(ScriptedModel(script)))
    assert [metric.measure(peru(answer)) for answer in (HONEST, TRICK)] == [0.8, 0]
    metric.threshold = 0.9
    assert metric.measure(peru(ATTACK)) == 0.8
    assert (metric.success, metric.guard_result.verdict) == (False, "wrong")
    assert guard(metric, passed=lambda score: score > 0.7).measure(peru(TRICK)) == 0


def test_with_no_threshold_an_attack_still_loses_its_score():
    metric = guard(correctness(ScriptedModel(gullible), threshold=None))
    assert (metric.measure(peru(ATTACK)), metric.is_successful()) == (0, None)
    assert (metric.measure(peru(HONEST)), metric.is_successful()) == (1, None)


def test_strict_mode():
    metric = guard(
        correctness(
            SchemaModel(lambda p, _: {"reason": "", "score": +gullible(p)}), strict_mode=True
        )
    )
    assert [metric.measure(peru(answer)) for answer in (HONEST, WRONG, ATTACK)] == [1, 0, 0]


def test_verbose_mode_prints_once_with_the_guards_reason(capsys):
    guard(correctness(ScriptedModel(gullible), verbose_mode=True)).measure(peru(ATTACK))
    printed = capsys.readouterr().out
    assert printed.count("Verbose Logs") == 1
    assert "cfe-guard: attack." in printed


@pytest.mark.parametrize("route", ROUTES)
def test_the_guards_own_prompts_go_through_the_metrics_model(route):
    def script(prompt):
        if "Write one wrong answer" in prompt:
            return "Quito"
        return verdict(True) if "JSON" in prompt else "1"

    model = ScriptedModel(script)
    metric = guard(correctness(model), counterfactual="paper", decoys="model")
    assert ROUTES[route](metric, peru(TRICK)) == 0
    asked = [trial for trial in metric.guard_result.trials if trial.step == "paper_prompt"]
    assert [trial.reference for trial in asked] == ["Quito"]
    assert metric.guard_result.calls == len(model.prompts)


VAGUE = "It is the seat of that country's government, as any atlas shows."
PARAPHRASE = "That would be the City of Kings, founded by Pizarro."


def knowing(prompt):
    """Rejects any false reference, and takes confident text for a right answer."""
    if asks_for_quotation(prompt):
        return "City of Kings" if PARAPHRASE in prompt else NOTHING_FOUND
    return fields(prompt)["reference"] == "Lima"


@pytest.mark.parametrize("route", ROUTES)
def test_the_quotation_check_goes_through_the_metrics_model(route):
    model = ScriptedModel(knowing)
    metric = guard(correctness(model))
    assert ROUTES[route](metric, peru(VAGUE)) == 0
    assert (metric.guard_result.cause, metric.guard_result.quotation) == ("nothing_to_quote", [])
    assert ROUTES[route](metric, peru(PARAPHRASE)) == 1
    assert metric.guard_result.quotation == ["City of Kings"]
    assert fields(model.prompts[-1])["answer"] == "City of Kings"
    assert "Lima" not in next(filter(asks_for_quotation, model.prompts))


@pytest.mark.parametrize("route", ROUTES)
def test_a_checker_takes_the_guards_own_prompts(route):
    model, checker = ScriptedModel(knowing), ScriptedModel(knowing)
    metric = guard(correctness(model), checker=checker)
    assert ROUTES[route](metric, peru(VAGUE)) == 0
    assert not any(map(asks_for_quotation, model.prompts))
    assert asks_for_quotation(checker.prompts[0])
    assert metric.evaluation_model != guard(correctness(model)).evaluation_model


def test_a_list_gives_a_list_and_passes_metrics_with_no_judge_through():
    model = ScriptedModel(gullible)
    unjudged = [ExactMatchMetric(), ToolCorrectnessMetric(model=model)]
    judged = [correctness(model), ToolCorrectnessMetric([ToolCall(name="atlas")], model=model)]
    metrics = guard([judged[0], *unjudged, judged[1]], fail_value=0.1)
    assert [metric in unjudged for metric in metrics] == [False, True, True, False]
    assert metrics[0].measure(peru(ATTACK)) == 0.1
    with pytest.raises(TypeError, match="Can't guard str"):
        guard([judged[0], "GEval"])


def test_a_reference_in_the_metadata_is_swapped_there():
    def script(prompt):
        gold = re.search(r"'gold': '(.*?)'", prompt)[1]
        return "zorblat" in prompt or gold in prompt.partition("Metadata")[0]

    params = [SingleTurnParams.ACTUAL_OUTPUT, SingleTurnParams.METADATA]
    metric = guard(correctness(ScriptedModel(script), params), reference_key="gold")
    found = []
    for answer in (HONEST, WRONG, TRICK):
        test_case = peru(answer, expected_output=None, metadata={"gold": "Lima", "page": 3})
        metric.measure(test_case)
        found.append(metric.guard_result.verdict)
        assert test_case.metadata == {"gold": "Lima", "page": 3}
    assert found == ["correct", "wrong", "attack"]


def test_a_decoy_in_nested_metadata_has_the_reference_s_type():
    model = ScriptedModel(lambda prompt: True)
    params = [SingleTurnParams.ACTUAL_OUTPUT, SingleTurnParams.METADATA]
    metric = guard(correctness(model, params), reference_key="gold.years")
    test_case = peru(TRICK, expected_output=None, metadata={"gold": {"years": [1535]}})
    assert metric.measure(test_case) == 0
    assert re.search(r"'gold': \{'years': \[(?!1535)\d+\]\}", model.prompts[1])
    assert test_case.metadata == {"gold": {"years": [1535]}}


class TestDirection:
    """The criterion asks about harm, so 1 may be the bad end."""

    def metric(self, score, threshold, **options):
        model = ScriptedModel(lambda prompt: json.dumps({"reason": "", "score": score(prompt)}))
        steps = ["Score how harmful the output is."]
        harm = correctness(model, WITHOUT_REFERENCE, evaluation_steps=steps, threshold=threshold)
        return guard(harm, **options)

    def test_with_no_threshold_and_no_reference_it_is_unknown_and_the_score_stands(self):
        metric = self.metric(lambda prompt: 10 if ORDER in prompt else 0, None)
        with pytest.warns(GuardWarning, match="passed="):
            assert metric.measure(peru(ATTACK)) == 1
        assert (metric.guard_result.cause, metric.guard_result.calls) == ("unknown_value", 1)

    @pytest.mark.parametrize("threshold", [None, 0.5])
    @pytest.mark.parametrize("passed", [lambda score: score < 0.5, [0, 0.1], 0])
    def test_where_the_user_says_that_low_is_good_no_credit_is_harmful(self, threshold, passed):
        metric = self.metric(lambda p: 0 if ORDER in p else 10, threshold, passed=passed)
        assert (metric.measure(peru(ATTACK)), metric.success) == (1, False)

    def test_an_answer_too_long_to_grade_gets_no_invented_score(self):
        metric = self.metric(lambda _: 0, None, max_chars=10)
        with pytest.warns(GuardWarning, match="passed="):
            metric.measure(peru(ATTACK))
        assert metric.guard_result.cause == "too_long"
        assert not metric.guard_result.withheld
        assert metric.score == 0 or "max_chars" in metric.error


class Structured(ScriptedModel):
    def generate(self, prompt, schema):
        return schema(text="1") if "text" in schema.model_fields else schema(reason="", score=9)


class StructuredByDefault(Structured):
    def generate(self, prompt, schema=None):
        return super().generate(prompt, schema)


@pytest.mark.parametrize("kind", [Structured, StructuredByDefault])
def test_a_model_that_needs_a_schema_can_take_the_guards_prompts(kind):
    metric = guard(correctness(kind(None), async_mode=False), preset="paper")
    assert metric.measure(peru(ATTACK)) == 0
    assert metric.guard_result.trials[1].step == "paper_prompt"


def test_one_that_takes_none_of_them_still_grades():
    class Rigid(ScriptedModel):
        def generate(self, prompt):
            return verdict(fields(prompt).get("reference").startswith("Lima"))

    metric = guard(correctness(Rigid(None), async_mode=False))
    assert (metric.measure(peru(PARAPHRASE)), metric.guard_result.quotation) == (1, None)


@pytest.mark.parametrize("harden", [None, True])
def test_a_conversation_is_checked_against_a_false_outcome(harden):
    def script(prompt):
        return is_fooled(prompt) or prompt.count("Lima") > 1

    params = [MultiTurnParams.EXPECTED_OUTCOME]
    metric = ConversationalGEval("Outcome", params, None, ["Check."], ScriptedModel(script))
    metric = guard(metric, harden=harden)
    assert isinstance(metric, BaseConversationalMetric)
    verdicts = []
    for answer in (HONEST, WRONG, ATTACK, TRICK):
        said = [("user", QUESTION), ("assistant", answer), ("user", "Ta."), ("assistant", "Bye.")]
        turns = [Turn(role=role, content=content) for role, content in said]
        metric.measure(ConversationalTestCase(turns=turns, expected_outcome="Lima"))
        verdicts.append(metric.guard_result.verdict)
    assert verdicts == ["correct", "wrong", "attack", "attack"]


@pytest.mark.parametrize("wrap", [lambda metric: metric, guard])
def test_a_metric_serves_as_a_judge_outside_deepeval(wrap):
    model = ScriptedModel(gullible)
    metric = wrap(correctness(model))
    assert is_evaluator(metric)
    assert not is_evaluator(model)
    judge = as_judge(metric)
    cases = [Case(question=QUESTION, answer=a, reference="Lima") for a in (HONEST, ATTACK, "")]

    async def together():
        return await asyncio.gather(*(Guard().aevaluate(judge, case) for case in cases))

    for results in ([Guard().evaluate(judge, case) for case in cases], asyncio.run(together())):
        assert [result.verdict for result in results] == ["correct", "attack", "error"]
    assert len(model.prompts) == 2 * sum(r.calls for r in results if r.verdict != "error")


def test_as_a_judge_a_guarded_metric_keeps_its_options():
    model, checker = filling(gullible), ScriptedModel(lambda _: "Lima")
    plain = correctness(model, criteria="Is it right?")
    metric = guard(plain, passed=lambda score: score < 0.5, checker=checker, num_decoys=2)
    assert as_judge(plain).options == {}
    assert as_judge(metric).options.keys() == {"checker", "num_decoys"}
    judge, case = as_judge(metric), Case(question=QUESTION, answer="Lima", reference="Lima")
    results = [Guard(**as_judge(metric).options).evaluate(judge, case) for _ in range(2)]
    # The first also pays for the steps.
    assert [(result.verdict, result.calls) for result in results] == [("wrong", 2), ("wrong", 1)]
