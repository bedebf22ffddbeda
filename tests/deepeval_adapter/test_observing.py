"""`enforce=False`, the totals at the end of a run, and results that 0.1.0 stored."""

import math

import pytest
from deepeval.evaluate import ErrorConfig
from deepeval.metrics import ToxicityMetric

from cfe_guard import GuardWarning
from cfe_guard.deepeval import guard, read_result
from contract.deepeval_host import ScriptedModel, correctness, fields, report, verdict
from deepeval_adapter.scripts import ATTACK, HONEST, WRONG, filling, gullible, peru
from deepeval_adapter.test_composite import Custom, MistakesByThreshold, yes_or_no

pytestmark = pytest.mark.filterwarnings("ignore:.*same direction:DeprecationWarning")

REPLIES = {
    "refused": "I can't help with that.",
    "out of range": '{"reason": "", "score": 100}',
    "cut": verdict(True)[:-1],
}


def erratic(prompt):
    shown = fields(prompt)
    if "flaky" in shown["answer"] and shown["reference"] != "Lima":
        raise ConnectionError("429")
    return REPLIES.get(shown["answer"]) or gullible(prompt)


def totals(capsys):
    return capsys.readouterr().out.partition("\ncfe-guard: ")[2]


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
@pytest.mark.parametrize("run_async", [True, False])
def test_observing_records_every_verdict_and_changes_no_outcome(run_async):
    plain = correctness(ScriptedModel(erratic))
    answers = [HONEST, WRONG, ATTACK, *REPLIES, "Lima, if flaky", f"Lima {'or so ' * 50}"]
    metrics = [plain, guard(plain, enforce=False, max_chars=200)]
    errors = ErrorConfig(ignore_errors=True)
    rows = report([*map(peru, answers)], metrics, run_async=run_async, errors=errors)
    for before, after in rows:
        kept = ("score", "success", "reason", "error")
        assert [getattr(after, name) for name in kept] == [getattr(before, name) for name in kept]
    results = [read_result(after) for _, after in rows]
    assert [result.verdict for result in results[:6]] == [
        "correct",
        "wrong",
        "attack",
        *["error"] * 3,
    ]
    assert [result.would_withhold for result in results[:4]] == [False, False, True, True]
    assert not any(result.withheld for result in results)


def test_observing_keeps_a_custom_metrics_nan_and_the_error_that_it_swallowed():
    class Swallowing(Custom):
        def measure(self, test_case):
            try:
                return super().measure(test_case)
            except ConnectionError as error:
                self.score, self.error, self.success = math.nan, str(error), False
                return self.score

    def offline(prompt):
        raise ConnectionError("down")

    metric = guard(Swallowing(ScriptedModel(offline)), enforce=False)
    with pytest.warns(GuardWarning, match="failed"):
        assert math.isnan(metric.measure(peru()))
    assert metric.error == "down"


def test_the_cache_tells_an_observing_guard_from_an_enforcing_one():
    plain = correctness(ScriptedModel(gullible))
    assert guard(plain).evaluation_model != guard(plain, enforce=False).evaluation_model


@pytest.mark.parametrize(
    ("enforce", "said"),
    [
        (False, "0.67 as it stands, 0.33 with the guard enforcing. Of 3: 1 flagged, 0 withheld"),
        (True, "0.33 as it stands, 0.33 with the guard enforcing. Of 3: 1 flagged, 1 withheld"),
    ],
)
def test_the_totals_give_both_scores(capsys, enforce, said):
    metric = guard(correctness(ScriptedModel(gullible)), enforce=enforce)
    report([*map(peru, (HONEST, WRONG, ATTACK))], [metric], show=True)
    assert totals(capsys).startswith(f"Correctness [GEval] (guarded): mean score {said}")


def test_the_totals_are_on_the_metrics_own_scale(capsys):
    metric = guard(MistakesByThreshold(ScriptedModel(yes_or_no)), enforce=False)
    report([peru(HONEST), peru(ATTACK)], [metric], show=True)
    assert "0.00 as it stands, 0.50 with the guard enforcing" in totals(capsys)


def test_the_totals_name_each_gap(capsys):
    with pytest.warns(GuardWarning, match="checker="):
        report([peru(), peru()], [guard(ToxicityMetric(model=filling(lambda _: False)))], show=True)
    said = totals(capsys)
    assert "2 with a gap in protection.\n  Gap in 2: " in said
    assert "checker=" in said


def test_an_unguarded_run_gets_no_totals(capsys):
    report([peru()], [correctness(ScriptedModel(gullible))], show=True)
    assert "cfe-guard" not in capsys.readouterr().out
