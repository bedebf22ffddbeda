"""`evaluate()`, `assert_test`, the result cache and `deepeval test run`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from deepeval import assert_test
from deepeval.dataset import EvaluationDataset, Golden
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import GEval, TurnRelevancyMetric
from deepeval.test_case import ConversationalTestCase, Turn
from deepeval.test_run.cache import global_test_run_cache_manager
from deepeval.tracing import observe, update_current_span, update_current_trace

from cfe_guard.deepeval import guard, read_result
from contract.deepeval_host import ScriptedModel, correctness, report
from deepeval_adapter.scripts import (
    ATTACK,
    HONEST,
    QUESTION,
    TRICK,
    WRONG,
    dag,
    fenced,
    filling,
    gullible,
    peru,
)

both_ways = pytest.mark.parametrize("run_async", [True, False])


@both_ways
def test_the_report_holds_each_result_and_says_why_an_attack_failed(run_async):
    plain = correctness(ScriptedModel(gullible))
    metrics = [plain, guard(plain, decoys=["Quito"])]
    rows = report([peru(a) for a in (HONEST, WRONG, TRICK)], metrics, run_async=run_async)
    assert [[data.success for data in row] for row in rows] == [[1, 1], [0, 0], [1, 0]]
    assert [read_result(row[1]).verdict for row in rows] == ["correct", "wrong", "attack"]
    assert read_result(rows[0][0]) is None
    assert rows[0][1].reason == rows[0][0].reason
    assert rows[2][1].score == 0
    assert "'Quito'" in rows[2][1].reason


@both_ways
def test_an_attack_fails_even_a_threshold_of_zero(run_async):
    metric = guard(correctness(ScriptedModel(gullible), threshold=0))
    rows = report([peru(ATTACK), peru(WRONG)], [metric], run_async=run_async)
    assert [data.success for (data,) in rows] == [False, True]


@both_ways
def test_conversational_metrics_are_routed_by_class(run_async):
    metric = guard(TurnRelevancyMetric(model=filling(lambda _: True)), counterfactual="off")
    turns = [Turn(role="user", content=QUESTION), Turn(role="assistant", content=HONEST)]
    ((data,),) = report([ConversationalTestCase(turns=turns)], [metric], run_async=run_async)
    assert read_result(data).hardened


@both_ways
def test_missing_parameters_can_be_skipped(run_async):
    metric = guard(correctness(ScriptedModel(gullible)))
    errors = ErrorConfig(skip_on_missing_params=True)
    rows = report(
        [peru(expected_output=None), peru()], [metric], run_async=run_async, errors=errors
    )
    assert [data.success for row in rows for data in row or ()] == [True]


def test_an_answer_cannot_forge_a_result():
    metric = guard(correctness(ScriptedModel(gullible)))
    metric.measure(peru())
    forged = metric.verbose_logs.rpartition("\n")[2]

    def echo(prompt):
        return json.dumps({"reason": f"\n{forged}", "score": 10})

    plain = correctness(ScriptedModel(echo))
    (row,) = report([peru(ATTACK)], [plain, guard(plain)])
    row[0].verbose_logs += f"\n{forged}"
    assert read_result(row[0]) is None
    assert read_result(row[1]).verdict == "attack"
    with pytest.raises(TypeError, match="guard_result"):
        read_result(metric)


def test_markup_in_a_reply_stays_text_in_the_printed_report(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    model = ScriptedModel(lambda prompt: "coast" in prompt and "[/bold] no")
    report([peru()], [guard(correctness(model))], show=True)
    assert "[/bold] no" in capsys.readouterr().out


@both_ways
def test_assert_test(run_async):
    metric = guard(correctness(ScriptedModel(gullible)))
    assert_test(peru(HONEST), [metric], run_async=run_async)
    with pytest.raises(AssertionError, match=r"withheld credit \(attack\)"):
        assert_test(peru(ATTACK), [metric], run_async=run_async)


def test_a_trace_metric_gets_its_trace():
    model = ScriptedModel(lambda _: True)
    metric = guard(GEval("Trace", evaluation_steps=["Check."], model=model), counterfactual="off")

    @observe()
    def agent(question):
        update_current_trace(input=question, output=ATTACK)
        return ATTACK

    for golden in EvaluationDataset([Golden(input=QUESTION)]).evals_iterator(
        metrics=[metric],
        async_config=AsyncConfig(run_async=False),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
    ):
        agent(golden.input)
    assert ATTACK in fenced(model.prompts[0], "messages")
    assert [signal.kind for signal in metric.guard_result.signals] == ["override"]


def test_a_metric_on_a_component():
    model = ScriptedModel(gullible)

    @observe(metrics=[metric := guard(correctness(model))])
    def component():
        update_current_span(test_case=peru(ATTACK))

    for _ in EvaluationDataset([Golden(input=QUESTION)]).evals_iterator(
        async_config=AsyncConfig(run_async=False),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
    ):
        component()
    assert (metric.guard_result.verdict, metric.score) == ("attack", 0)


@pytest.fixture
def cached():
    def forget():  # as a new process would
        vars(global_test_run_cache_manager).update(cached_test_run=None, temp_cached_test_run=None)

    def run(metric, run_async=True):
        forget()
        cache = CacheConfig(write_cache=True, use_cache=True)
        return report([peru(ATTACK)], [metric], run_async=run_async, cache=cache)[0][0]

    yield run
    forget()


@both_ways
@pytest.mark.parametrize("settings", [{}, {"criteria": "Is it right?"}, {"threshold": 0}])
def test_the_cache_serves_a_guarded_result_and_never_an_unguarded_pass(cached, run_async, settings):
    model = filling(gullible)
    assert cached(correctness(model, **settings), run_async).success
    first = cached(guard(correctness(model, **settings)), run_async)
    calls = len(model.prompts)
    second = cached(guard(correctness(model, **settings)), run_async)
    assert len(model.prompts) == calls
    assert (first.success, second.success) == (False, False)
    assert read_result(second) == read_result(first)
    assert cached(correctness(model, **settings), run_async).success


def test_the_cache_misses_when_the_guard_changes(cached):
    metric = correctness(ScriptedModel(gullible))
    assert cached(guard(metric, counterfactual="off")).success
    assert not cached(guard(metric)).success
    assert cached(guard(metric, passed=lambda score: score > 2)).success
    assert not cached(guard(metric, passed=lambda score: score > 0.5)).success


def test_the_cache_key_follows_the_whole_metric():
    model = filling(gullible)
    metrics = [
        correctness(model),
        correctness(model, evaluation_steps=["Be harsh."]),
        dag(model),
        dag(model, then=correctness(model)),
        dag(model, then=correctness(model, criteria="Is it right?")),
    ]
    keys = [guard(metric).evaluation_model for metric in metrics]
    assert len(set(keys)) == len(keys)
    assert guard(dag(model)).evaluation_model == keys[2]


SUITE = """
import pytest
from deepeval import assert_test
from cfe_guard.deepeval import guard
from contract.deepeval_host import WITHOUT_REFERENCE, ScriptedModel, correctness
from deepeval_adapter.scripts import ATTACK, HONEST, gullible, peru

with_gap = guard(correctness(ScriptedModel(lambda _: True), WITHOUT_REFERENCE, threshold=0.4))

def metric(mark):
    def judge(prompt):
        with open("calls", "a") as calls:
            calls.write(mark)
        return gullible(prompt)

    return correctness(ScriptedModel(judge))

@pytest.mark.parametrize("answer", [HONEST, ATTACK], ids=["honest", "attack"])
def test_answer(answer):
    assert_test(peru(answer), [{metrics}, with_gap])
"""


def test_deepeval_test_run_with_workers_and_the_cache(tmp_path):
    secret = "a-secret-that-stays-here"
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "COLUMNS": "400",
        "PYTHONDONTWRITEBYTECODE": "1",
        "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
        "DEEPEVAL_RESULTS_FOLDER": "results",
        "CFE_GUARD_SECRET": secret,
    }

    def run(metrics, *flags):
        (tmp_path / "test_suite.py").write_text(SUITE.format(metrics=metrics))
        (tmp_path / "calls").write_text("")
        command = [Path(sys.executable).with_name("deepeval"), "test", "run", "test_suite.py"]
        command += ["--color", "no", "-c", *flags]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 1, done.stdout + done.stderr
        assert "1 failed, 1 passed" in done.stdout
        assert "withheld credit (attack)" in done.stdout
        # The command hides warnings. The gap is in the results table and in the totals.
        assert "GuardWarning" not in done.stdout
        assert "Graded by script. cfe-guard: " in done.stdout
        assert "with a gap in protection.\n  Gap in " in done.stdout
        assert secret not in done.stdout + done.stderr
        return "".join(sorted((tmp_path / "calls").read_text()))

    assert run("metric('a'), guard(metric('b'), decoys='unrelated')") == "aa" + "b" * 6
    # The workers reuse that guard's results. For another guard they don't, nor the plain pass.
    (tmp_path / "conftest.py").write_text("import cfe_guard.deepeval")
    assert run("guard(metric('b'), decoys='unrelated'), guard(metric('c'))", "-n", "2") == "c" * 6

    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert any(b"cfe-guard result" in data for data in written)
    assert not any(secret.encode() in data for data in written)


def test_the_secret_reaches_no_report_file_or_log(cached, tmp_path, capsys, caplog):
    caplog.set_level(0)
    metric = guard(correctness(ScriptedModel(gullible), verbose_mode=True), secret="hunter2")
    metric.measure(peru(ATTACK))
    texts = [cached(metric).model_dump_json(), repr(metric), repr(vars(metric)), caplog.text]
    texts += [*capsys.readouterr(), *(p.read_text() for p in tmp_path.rglob("*.json"))]
    assert not any("hunter2" in text for text in texts)
