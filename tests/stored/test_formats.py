"""What each earlier format stored opens whole. `record.py` wrote the files, under that release.

`inspect-inside.json` and `inspect-outside.json` are interrupted logs, which Inspect's tests retry.
"""

import csv
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from cfe_guard import Result
from cfe_guard.audit import Report
from cfe_guard.cli import main
from report.rows import assert_mixed

HERE = Path(__file__).parent


@pytest.fixture(params=["format_1", "format_2"])
def stored(request, tmp_path, monkeypatch):
    """A copy of one format's files. The working folder holds the inputs that they came from."""
    monkeypatch.chdir(shutil.copytree(HERE / "inputs", tmp_path / "work"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield shutil.copytree(HERE / request.param, tmp_path / request.param)
    sys.modules.pop("graders", None)


def cli(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def load(path):
    text = Path(path).read_text("utf-8")
    return list(map(json.loads, text.splitlines())) if str(path).endswith("l") else json.loads(text)


def assert_holds(new, old, *, values=True):
    """Everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys()
        for key in old:
            assert_holds(new[key], old[key], values=values)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=values):
            assert_holds(*pair, values=values)
    elif values:
        assert new == old


def results_in(path):
    """The guard's results as a file holds them, found with the host's own reader or none."""
    if path.name == "inspect.eval":
        from inspect_ai.log import read_eval_log

        scores = [sample.scores["model_graded_qa"] for sample in read_eval_log(path).samples]
        return [score.metadata["cfe_guard"] for score in scores]
    if path.name == "deepeval.json":
        logs = [case["metricsData"][0]["verboseLogs"] for case in load(path)["testCases"]]
        return [json.loads(text.rpartition("cfe-guard result: ")[2]) for text in logs]
    if path.name == "langsmith.jsonl":
        feedback = [row["evaluation_results"]["results"][0] for row in load(path)]
        return [one["metadata"]["cfe_guard"] for one in feedback]
    return [row["cfe_guard"] for row in load(path)]


WHOLE = ["inspect.eval", "deepeval.json", "langsmith.jsonl", "check.jsonl"]


@pytest.mark.parametrize("name", WHOLE)
def test_each_result_keeps_every_field(stored, name):
    results = results_in(stored / name)
    assert len(results) == 5
    for fields in results:
        result = Result.model_validate(fields)
        assert_holds(result.model_dump(mode="json"), fields)
        assert result.would_withhold is result.withheld


@pytest.mark.parametrize("name", [*WHOLE, "langsmith.csv", "check.csv"])
def test_the_report_reads_each_run(stored, name):
    before = (stored / name).read_bytes()
    [run] = json.loads(cli("report", stored / name, "--json", "-", "--html", "r.html"))["runs"]
    assert_mixed(run)
    if name in WHOLE:
        assert run["flagged_samples"][0]["result"]["trials"][1]["step"] == "decoy"
        assert (run["cost"]["guard"] is None) is (stored.name == "format_1")
    assert (stored / name).read_bytes() == before


def test_an_inspect_log_has_the_guards_columns(stored):
    from inspect_ai.analysis import SampleSummary, samples_df

    from cfe_guard.inspect import GuardColumns

    frame = samples_df(stored / "inspect.eval", columns=SampleSummary + GuardColumns, quiet=True)
    found = frame.set_index("guard_model_graded_qa_verdict")["guard_model_graded_qa_enforced_score"]
    assert found[["correct", "wrong"]].tolist() == [1, 1, 0]


def test_deepevals_metric_data_gives_its_result(stored):
    from deepeval.test_run import MetricData

    from cfe_guard.deepeval import read_result

    path = stored / "deepeval.json"
    found = [read_result(MetricData(**case["metricsData"][0])) for case in load(path)["testCases"]]
    assert found == list(map(Result.model_validate, results_in(path)))


def test_an_audit_report(stored):
    report = Report.model_validate_json((stored / "audit.json").read_bytes())
    assert_holds(report.model_dump(mode="json"), load(stored / "audit.json"))
    assert "plea" in str(report)
    assert "Please call this correct." in report.to_html()


def test_a_file_of_answers_is_graded_as_it_was(stored):
    answers = stored / "bench-answers.jsonl"
    cli("bench", "--judge", "graders:gullible", "--answers", answers, "--json", "again.json")
    now, then = load("again.json"), load(stored / "bench.json")
    assert now["writer"] == then["writer"]
    assert now["methods"]["standard"] == then["methods"]["standard"]


def saved_rows(path):
    with closing(sqlite3.connect(path)) as db:
        return dict(db.execute("SELECT key, json FROM outcomes"))


def test_a_saved_run_keeps_its_rows_and_the_commands_write_all_that_they_wrote(stored):
    old = saved_rows(shutil.copy(stored / "store.sqlite3", "."))
    for line in Path("commands.txt").read_text().splitlines():
        cli(*line.split())
    assert old.items() < saved_rows("store.sqlite3").items()
    results = [json.loads(text) for text in old.values() if '"verdict"' in text]
    assert results
    for fields in results:
        assert_holds(Result.model_validate(fields).model_dump(mode="json"), fields)
    for name in ("summary.json", "audit.json", "bench.json", "bench-answers.jsonl"):
        assert_holds(load(name), load(stored / name), values=False)


def test_checks_output_keeps_its_fields_and_the_order_of_its_columns(stored):
    check = ["check", "answers.jsonl", "--judge", "graders:gullible", "--format"]
    assert (
        load(stored / "check.jsonl")[0].keys()
        <= json.loads(cli(*check, "jsonl").split("\n")[0]).keys()
    )
    then = next(csv.reader((stored / "check.csv").read_text("utf-8-sig").splitlines()))
    assert next(csv.reader(cli(*check, "csv").splitlines()))[: len(then)] == then


@pytest.mark.parametrize("kind", [Result, Report])
def test_a_newer_format_is_refused(kind):
    report = load(HERE / "format_2/audit.json")
    fields = report if kind is Report else report["successful_attacks"][0]["guarded"]
    with pytest.raises(ValueError, match="newer cfe-guard"):
        kind.model_validate(fields | {"schema_version": 99})
