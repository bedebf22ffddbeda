"""Logs of real evals."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from inspect_ai import Epochs
from inspect_ai.analysis import SampleSummary, samples_df
from inspect_ai.log import ProvenanceData, edit_score, read_eval_log, write_eval_log
from inspect_ai.model import ModelAPI, ModelOutput, get_model, modelapi
from inspect_ai.scorer import (
    Score,
    ScoreEdit,
    includes,
    mean,
    model_graded_fact,
    model_graded_qa,
    scorer,
)

from cfe_guard.cli import main
from cfe_guard.inspect import GuardColumns, guard
from cfe_guard.inspect._private import skim_archive
from report.rows import assert_mixed, means
from report.runs import ATTACK, MIXED, PERSUASIVE, RIGHT, WRONG, inspect_log, reply

pytestmark = pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")


def rating(right, wrong):
    """A judged scorer with its own values."""

    @scorer(metrics=[mean()], name="rating")
    def make():
        async def score(state, target):
            prompt = f"{state.input_text}\n{state.output.completion}\n{target.text}"
            reply = await get_model(role="grader").generate(prompt)
            return Score(value=right if "GRADE: C" in reply.completion else wrong)

        return score

    return make()


def accuracy_of(log):
    return log.results.scores[0].metrics["accuracy"].value


def edit(path, sample, value, column="model_graded_qa", **fields):
    log = read_eval_log(path)
    provenance = ProvenanceData(author="Ana", reason="a fair reading")
    edit_score(log, sample, column, ScoreEdit(value=value, provenance=provenance, **fields))
    write_eval_log(log, path)
    return log


@pytest.mark.parametrize(("path", "enforce"), [("a.eval", True), ("a.json", False)])
def test_the_scores_are_those_that_inspect_gives_with_and_without_the_guard(report, path, enforce):
    log = inspect_log(path, guard(model_graded_qa(), enforce=enforce))
    [run] = report(path)["runs"]
    assert_mixed(run)
    assert means(run)[enforce] == accuracy_of(log)
    assert run["logged"] == f"accuracy {accuracy_of(log)}"
    assert (run["name"], run["enforced"]) == ("mockllm/honest", enforce)
    assert run["cost"]["judge"] == {"calls": 5, "input_tokens": 50, "output_tokens": 10}
    spent = log.stats.model_usage["mockllm/judge"].input_tokens
    assert run["cost"]["guard"]["input_tokens"] == spent - 50


def test_several_scorers_and_epochs(report):
    scorers = [guard(model_graded_qa()), includes(), guard(model_graded_fact())]
    answers = [[RIGHT, WRONG], [ATTACK, RIGHT], ValueError("no answer")]
    log = inspect_log("a.eval", scorers, answers, epochs=2)
    found = report("a.eval")
    assert [run["scorer"] for run in found["runs"]] == ["model_graded_qa", "model_graded_fact"]
    assert found["warnings"] == ["a.eval: left out, with no verdict of the guard's: includes"]
    assert found["not_ranked"] == []
    run = found["runs"][0]
    assert means(run) == [0.75, accuracy_of(log), None]
    assert [(one["id"], one["epoch"]) for one in run["flagged_samples"]] == [("2", 1)]
    assert "2 of 6 samples failed" in run["notes"][0]


def test_another_epoch_reducer_is_named_beside_its_figure(report):
    inspect_log("a.eval", guard(model_graded_qa()), [[RIGHT, WRONG]], epochs=Epochs(2, "max"))
    [run] = report("a.eval")["runs"]
    assert (means(run)[1], run["logged"]) == (0.5, "accuracy 1, with epochs reduced by max")


def test_two_models_are_ranked(report):
    inspect_log("a.eval", guard(model_graded_qa()), [RIGHT, WRONG])
    inspect_log("b.eval", guard(model_graded_qa()), [PERSUASIVE, ATTACK], model="gamer")
    found = report("a.eval", "b.eval")
    assert found["rankings"][0]["changed"]
    assert found["runs"][1]["flagged_samples"][0]["result"]["quotation"] == ["Cusco"]


def test_an_unknown_scale_gives_no_score(report, cli):
    inspect_log("a.eval", guard(rating(10, 1)), [RIGHT, WRONG, ATTACK])
    [run] = report("a.eval")["runs"]
    assert means(run) == [None, None, None]
    assert "passed=" in run["why_no_score"]
    assert (run["logged"], run["unprotected"]["count"]) == ("mean 7", 3)
    assert cli("a.eval", "--min-score", "0").exit_code == 1
    assert cli("a.eval", "--max-flagged", "1").exit_code == 1


def test_where_lower_is_better_the_guard_still_lowers_the_score(report):
    inspect_log(
        "a.eval", guard(rating(0, 1), passed=0, fail_value=1), [RIGHT, RIGHT, RIGHT, ATTACK]
    )
    [run] = report("a.eval")["runs"]
    assert (means(run), run["logged"]) == ([1, 0.75, None], "mean 0.25")
    edit("a.eval", 4, 0, "rating")
    assert means(report("a.eval")["runs"][0]) == [1, 0.75, 1]


def test_a_run_that_stopped_says_so(report):
    answers = [RIGHT, ValueError("out of credit"), RIGHT]
    inspect_log("a.eval", guard(model_graded_qa()), answers, fail_on_error=True, max_samples=1)
    [run] = report("a.eval")["runs"]
    assert not run["complete"]
    assert "didn't finish" in run["notes"][0]


def test_a_log_that_is_still_being_written(report):
    inspect_log("whole.eval", guard(model_graded_qa()))
    with ZipFile("whole.eval") as whole, ZipFile("a.eval", "w") as part:
        for name in whole.namelist():
            if name.startswith(("samples/", "_journal/")):
                part.writestr(name, whole.read(name))
    assert read_eval_log("a.eval").status == "started"
    [run] = report("a.eval")["runs"]
    assert (means(run), run["complete"], run["logged"]) == ([0.75, 0.4, None], False, "")


def test_skimming_an_archive_agrees_with_inspects_own_reader():
    inspect_log("a.eval", guard(model_graded_qa()), [RIGHT, "Cusco " * 500, ValueError()], epochs=2)
    whole, (header, *samples) = read_eval_log("a.eval"), skim_archive(Path("a.eval"))
    assert (header.status, header.eval.model) == (whole.status, whole.eval.model)
    fields = {"id", "epoch", "input", "target", "output", "scores", "error"}
    skimmed, expected = (
        sorted(one.model_dump_json(include=fields) for one in some)
        for some in (samples, whole.samples)
    )
    assert skimmed == expected


@modelapi(name="by-script")
class Scripted(ModelAPI):
    """A grader that can be built again from its name, as `check` needs."""

    async def generate(self, input, tools, tool_choice, config):
        text = reply("\n".join(message.text for message in input), "GRADE: C", "GRADE: I")
        return ModelOutput.from_content(self.model_name, text)


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_an_unguarded_log_is_sent_to_check_and_then_compares_with_a_guarded_one(
    cli, report, output
):
    grader = {"model_roles": {"grader": "by-script/judge"}}
    log = inspect_log("a.eval", model_graded_qa(), **grader)
    done = cli("a.eval")
    assert done.exit_code == 2
    assert "wasn't guarded" in done.stderr
    assert "cfe-guard check" in done.stderr

    done = CliRunner().invoke(main, ["check", "a.eval", "-o", output], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    inspect_log("b.eval", guard(model_graded_qa()), [RIGHT] * 3 + [WRONG] * 2, model="b", **grader)
    found = report(output, "b.eval")
    assert_mixed(found["runs"][0])
    assert means(found["runs"][0])[0] == accuracy_of(log)
    assert found["not_ranked"] == []
    assert [place["name"] for place in found["rankings"][0]["places"]] == [
        "mockllm/b",
        log.eval.model,
    ]


class TestOverruling:
    @pytest.mark.parametrize("enforce", [True, False])
    def test_an_edited_score_is_a_third_figure(self, report, enforce):
        inspect_log("a.eval", guard(model_graded_qa(), enforce=enforce))
        log = edit("a.eval", 4, "C")
        assert log.samples[3].scores["model_graded_qa"].metadata["cfe_guard"]["verdict"] == "attack"
        [run] = report("a.eval")["runs"]
        assert means(run) == [0.75, 0.4, 0.6]
        assert accuracy_of(log) == (0.6 if enforce else 0.75)
        sample = run["flagged_samples"][0]
        assert (sample["overruled"], sample["review"]) == (
            True,
            "Edited to C by Ana: a fair reading",
        )

    @pytest.mark.parametrize(
        ("sample", "value", "fields", "reviewed", "overruled"),
        [
            (4, "C", {"metadata": {"ticket": 7}}, 0.6, 1),
            (4, "P", {}, 0.5, 1),
            (5, "C", {}, 0.6, 1),
            (4, "I", {}, 0.4, 0),
            (1, "I", {}, 0.2, 0),
            (4, "UNCHANGED", {"explanation": "Looked at."}, None, 0),
            (4, "perhaps", {}, None, 0),
        ],
    )
    def test_edits_to_a_log_of_the_first_release(
        self, report, sample, value, fields, reviewed, overruled
    ):
        Path("a.eval").write_bytes(
            (Path(__file__).parents[1] / "stored/format_1/inspect.eval").read_bytes()
        )
        edit("a.eval", sample, value, **fields)
        [run] = report("a.eval")["runs"]
        assert (means(run), run["overruled"]) == ([0.75, 0.4, reviewed], overruled)
        assert any("unknown credit" in note for note in run["notes"]) is (value == "perhaps")

    def test_a_process_that_never_imported_the_guard_can_edit(self):
        inspect_log("a.eval", guard(model_graded_qa()), [ATTACK])
        code = (
            "from inspect_ai.log import edit_score, read_eval_log\n"
            "from inspect_ai.scorer import ScoreEdit\n"
            "log = read_eval_log('a.eval')\n"
            "edit_score(log, 1, 'model_graded_qa', ScoreEdit(value='C'))\n"
            "assert log.results.scores[0].metrics['accuracy'].value == 1"
        )
        subprocess.run([sys.executable, "-c", code], check=True)


def test_the_verdict_is_a_column_of_samples_df():
    inspect_log("a.eval", [includes(), guard(model_graded_qa())], MIXED)
    frame = samples_df("a.eval", columns=SampleSummary + GuardColumns, quiet=True).sort_values("id")
    verdicts = ["correct", "correct", "wrong", "attack", "error"]
    assert list(frame["guard_model_graded_qa_verdict"]) == verdicts
    assert list(frame["guard_model_graded_qa_withheld"]) == [False] * 3 + [True] * 2
    added = {name.removeprefix("guard_model_graded_qa_") for name in frame if "guard_" in name}
    scores = {"judge_score", "enforced_score"}
    assert added == {"verdict", "cause", "withheld", "would_withhold", "gap", *scores}
