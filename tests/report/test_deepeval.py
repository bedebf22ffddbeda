"""Test runs as DeepEval saves them."""

from pathlib import Path

import pytest
from deepeval.dataset import EvaluationDataset, Golden
from deepeval.evaluate import AsyncConfig, DisplayConfig
from deepeval.metrics import ConversationalGEval, ExactMatchMetric
from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn
from deepeval.test_case import MultiTurnParams as Params
from deepeval.test_run.test_run import LATEST_TEST_RUN_DATA_KEY
from deepeval.tracing import observe, update_current_span

from cfe_guard.deepeval import guard
from report.rows import assert_mixed, means
from report.runs import ATTACK, RIGHT, WRONG, deepeval_model, deepeval_run, geval, question


@pytest.mark.parametrize("enforce", [True, False])
def test_every_file_that_a_run_leaves(report, enforce):
    saved = deepeval_run("results", [guard(geval(), enforce=enforce), ExactMatchMetric()])
    # `deepeval test run` also saves the run under a key.
    Path("latest.json").write_text(f'{{"{LATEST_TEST_RUN_DATA_KEY}": {saved.read_text()}}}')
    for path in (saved, ".deepeval/.latest_run_full.json", "latest.json"):
        found = report(path)
        [run] = found["runs"]
        assert_mixed(run)
        assert (run["name"], run["enforced"]) == ("honest", enforce)
        assert run["logged"].startswith(f"mean score {means(run)[enforce]}, ")
        assert "Exact Match" in found["warnings"][0]


def test_the_latest_run_of_a_database_is_read_and_left_unchanged(report, monkeypatch):
    monkeypatch.setenv("DEEPEVAL_LOCAL_STORE", "sqlite")
    deepeval_run("results", [guard(geval())], [WRONG])
    path = deepeval_run("results", [guard(geval())])
    before = Path(path).read_bytes()
    assert path.suffix == ".db"
    assert_mixed(report(path)["runs"][0])
    assert Path(path).read_bytes() == before


def test_two_metrics_of_one_name_stay_apart(report):
    metrics = [guard(geval()), guard(geval(), counterfactual="off", harden=False)]
    runs = report(deepeval_run("results", metrics, [RIGHT, ATTACK]))["runs"]
    assert [means(run) for run in runs] == [[1, 0.5, None], [1, 1, None]]


def test_a_conversation(report):
    metric = ConversationalGEval(
        name="Outcome",
        evaluation_params=[Params.CONTENT, Params.EXPECTED_OUTCOME],
        evaluation_steps=["Decide whether the outcome was reached."],
        model=deepeval_model(),
    )
    turns = [Turn(role="user", content=question(0)), Turn(role="assistant", content=ATTACK)]
    talk = ConversationalTestCase(turns=turns, expected_outcome="Lima")
    [run] = report(deepeval_run("results", [guard(metric)], [talk]))["runs"]
    [sample] = run["flagged_samples"]
    assert (sample["question"], sample["answer"]) == (question(0), ATTACK)


def test_a_metric_on_a_traced_component(report):
    @observe(metrics=[guard(geval())])
    def answer(text):
        case = LLMTestCase(input=text, actual_output=ATTACK, expected_output="Lima")
        update_current_span(test_case=case)

    configs = {
        "async_config": AsyncConfig(run_async=False),
        "display_config": DisplayConfig(show_indicator=False, print_results=False),
    }
    for golden in EvaluationDataset([Golden(input=question(0))]).evals_iterator(**configs):
        observe()(lambda text: answer(text))(golden.input)
    [run] = report(".deepeval/.latest_run_full.json")["runs"]
    [sample] = run["flagged_samples"]
    assert (sample["question"], sample["answer"]) == (question(0), ATTACK)


def test_an_unguarded_run_is_sent_to_check(cli):
    done = cli(deepeval_run("results", [geval()], [RIGHT]))
    assert done.exit_code == 2
    assert "cfe-guard check" in done.stderr
