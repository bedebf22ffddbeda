"""Files that hold no report."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from report.rows import assert_mixed, failed, rows, save

FIXTURES = Path(__file__).parents[1] / "stored/format_2"


def test_checks_output_needs_no_host():
    code = (
        "import sys; from cfe_guard.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "assert not {'inspect_ai', 'deepeval', 'langchain_core'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "report", FIXTURES / "check.jsonl"], check=True)


def edited(**changes):
    first, second = rows()[:2]
    return json.dumps(first) + "\n" + json.dumps(second | changes)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"question": "Why?", "answer": "So."}', "cfe-guard check"),
        ("a.csv", "question,answer\nWhy?,So.\n", "cfe-guard check"),
        ("a.jsonl", "", "there are no rows"),
        ("a.jsonl", edited()[:-40], "line 2"),
        ("a.jsonl", edited(schema_version=4), "line 2: can't be read as a saved run: format 4"),
        ("a.jsonl", edited(cfe_guard={"verdict": "fine"}), "line 2: can't be read as a saved run"),
        ("a.jsonl", edited(reference=[1]), "line 2: can't be read as a saved run"),
        ("a.jsonl", json.dumps(failed(0)), "every sample failed"),
        ("a.eval", "not a zip file", "can't be read as a saved run"),
        ("a.db", "not a database " * 20, "not a database"),
        ("a.json", '{"testCases": [{"input": "Why?"}], "runDuration": 1}', "name: Field required"),
        ("a.csv", "feedback.qa,feedback.qa_cfe_guard\n1,fine\n", "'fine' is not a valid Verdict"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(cli, name, content, message):
    Path(name).write_text(content)
    done = cli(name)
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr.startswith(f"Error: {name}")
    assert message in done.stderr


def test_an_input_is_never_overwritten(cli):
    before = Path(save("a.jsonl", rows())).read_text()
    assert cli("a.jsonl", "--json", "a.jsonl").exit_code == 2
    assert Path("a.jsonl").read_text() == before


def test_json_on_standard_output_stands_alone(cli):
    assert_mixed(json.loads(cli(save("a.jsonl", rows()), "--json", "-").stdout)["runs"][0])
