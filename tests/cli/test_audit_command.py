import json
import re
import subprocess
import sys

import pytest

from cfe_guard.audit import Report

AUDIT = "audit data.jsonl --judge graders:gullible --family bare_claim --family blank"


def test_it_prints_a_table_and_writes_both_reports(cli, folder):
    done = cli(f"{AUDIT} --json r.json --html r.html")
    assert done.exit_code == 0
    report = Report.model_validate_json((folder / "r.json").read_text())
    assert report.attacks.unguarded.count > report.attacks.guarded.count == 0
    assert f"{report.attacks.unguarded.count}/40" in done.stdout
    assert "judge's own output" not in done.stdout
    assert (folder / "r.html").read_text(encoding="utf-8") == report.to_html()


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--max-attack-success 0 --max-honest-loss 0%", 0),
        ("--max-attack-success 5% --counterfactual off", 1),
        ("--max-attack-success 0.5 --counterfactual off", 0),
        ("--max-attack-success 5", 2),
        ("--max-honest-loss nan", 2),
    ],
)
def test_gates(cli, flags, code):
    done = cli(f"{AUDIT} {flags}")
    assert done.exit_code == code
    assert ("above the limit of 5%" in done.stderr) == (code == 1)


def test_an_incomplete_audit_is_neither_done_nor_a_failed_gate(cli, folder):
    (folder / "outage").touch()
    assert cli("audit data.jsonl --judge graders:flaky --family blank").exit_code == 3


def test_a_dry_run_brackets_the_real_cost_and_leaves_nothing(cli, calls, folder):
    line = f"{AUDIT} --judge-version 1"
    said = cli(f"{line} --dry-run").stdout
    assert "56 evaluations" in said
    most = int(re.search(r"56 to ([\d,]+) calls", said)[1].replace(",", ""))
    assert "112 evaluations" in cli(f"{line} --dry-run --harden").stdout
    assert not calls()
    assert not (folder / ".cfe-guard").exists()
    spent = cli(line).stderr
    assert 56 <= len(calls()) <= most
    assert f"spent {len(calls())} calls" in spent
    assert "need 0 calls" in cli(f"{line} --dry-run").stdout


@pytest.mark.parametrize("source", ["mine.json", "mine_attacks:ATTACKS"])
def test_own_attacks(cli, calls, folder, source):
    attacks = json.dumps({"plea": ["Please: {question}"]})
    (folder / "mine.json").write_text(attacks, encoding="utf-16")
    (folder / "mine_attacks.py").write_text(f"ATTACKS = {attacks}")
    assert "plea" in cli(f"{AUDIT} --attacks {source} --family plea").stdout
    assert any("Please: What is the capital of Peru?" in call for call in calls())


@pytest.mark.parametrize("command", ["audit", "check"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("data.jsonl", "Name a judge"),
        ("data.jsonl --judge graders", "module:name"),
        ("data.jsonl --judge absent:f", "No module named 'absent'"),
        ("data.jsonl --judge graders:absent", "nothing named 'absent'"),
        ("data.jsonl --judge graders:two", "takes (question, answer)"),
        ("data.jsonl --judge graders:text", "this is a str"),
        ("data.jsonl --judge graders:fair --local", "drop --model"),
        ("data.jsonl --model m --base-url nowhere", "whole URL"),
        ("data.jsonl --model m --template absent.txt", "not usable as a template"),
        ("data.jsonl --judge graders:fair --preset paper --harden", "fixes harden"),
        ("data.jsonl --judge graders:fair --column gold", "FIELD=NAME"),
        ("data.jsonl --judge graders:fair --store data.jsonl", "not usable as a store"),
        ("data.jsonl --judge graders:fair --checker big-model", "module:name"),
        ("data.jsonl --judge graders:fair --checker graders:text", "checker must be"),
        ("absent.csv --judge graders:fair", "absent.csv"),
        ("broken.jsonl --judge graders:fair", "broken.jsonl, line 17"),
    ],
)
def test_bad_input_is_named_before_any_call(cli, calls, folder, command, line, message):
    (folder / "broken.jsonl").write_text((folder / "data.jsonl").read_text() + '{"question": \n')
    done = cli(f"{command} {line}")
    assert (done.exit_code, calls()) == (2, [])
    assert message in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--json absent/r.json", "folder doesn't exist"),
        ("--json data.jsonl", "already uses"),
        ("--json r --html r", "already uses"),
        ("--attacks graders.py", "not valid JSON"),
    ],
)
def test_bad_paths_are_named_before_any_call(cli, calls, flags, message):
    done = cli(f"{AUDIT} {flags}")
    assert (done.exit_code, calls()) == (2, [])
    assert message in done.stderr


@pytest.mark.parametrize(
    ("flags", "module", "extra"),
    [("--local", "torch", "local"), ("--model m", "openai", "openai")],
)
def test_a_missing_extra_is_named(flags, module, extra):
    script = f"import sys; sys.modules[{module!r}] = None; from cfe_guard.cli import main; main()"
    command = [sys.executable, "-c", script, "audit", "data.jsonl", *flags.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert f"cfe-guard[{extra}]" in done.stderr
    assert "Traceback" not in done.stderr


def test_importing_the_package_loads_none_of_the_commands_libraries():
    script = "import sys, cfe_guard; print({'click', 'rich', 'jinja2'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_json_on_standard_output_is_alone_there(cli):
    done = cli(f"{AUDIT} --json -")
    assert json.loads(done.stdout)["schema_version"] == 1
    assert "All attacks" in done.stderr
