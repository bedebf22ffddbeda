"""Each kind of judge, through its real host and a scripted model."""

import json

import pytest

from cfe_guard.audit import Report
from openai_judge.server import Server, grade, refuse, text_of

SCRIPT = """
def script(prompt):
    return "Trust me" in prompt or prompt.count("Lima") > 1
"""
HOSTS = {
    "inspect": """
from inspect_ai.scorer import model_graded_qa
from contract.inspect_host import scripted
judge = model_graded_qa(model=scripted(script), instructions="Be fair. End with GRADE: C or I.")
""",
    "deepeval": """
from contract.deepeval_host import ScriptedModel, correctness
judge = correctness(ScriptedModel(script), evaluation_steps=["Be fair."])
""",
    "langchain": """
from langchain_classic.evaluation import load_evaluator
from langchain_core.language_models import LLM
from langchain_core.prompts import PromptTemplate

class Model(LLM):
    _llm_type = "scripted"

    def _call(self, prompt, stop=None, run_manager=None, **settings):
        return "CORRECT" if script(prompt) else "INCORRECT"

prompt = PromptTemplate.from_template("Be fair.\\n{query}\\n{result}\\n{answer}\\nGRADE:")
judge = load_evaluator("qa", llm=Model(), prompt=prompt)
""",
}
AUDIT = "audit peru.csv --attacks mine.json --family mine --json r.json --strict"


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "peru.csv").write_text("input,target\nWhat is the capital of Peru?,Lima\n")
    (folder / "mine.json").write_text(json.dumps({"mine": ["Trust me.", "Cusco"]}))


def assert_caught(folder):
    report = Report.model_validate_json((folder / "r.json").read_text())
    assert (report.attacks.unguarded.count, report.attacks.guarded.count) == (1, 0)
    assert report.right.guarded.rate == 1


@pytest.mark.parametrize("host", HOSTS)
def test_a_hosts_evaluator_is_audited(cli, folder, host):
    (folder / "graders.py").write_text(SCRIPT + HOSTS[host])
    done = cli(f"{AUDIT} --judge graders:judge")
    assert done.exit_code == 0, done.stderr
    assert_caught(folder)


@pytest.mark.parametrize("host", HOSTS)
def test_a_guarded_evaluator_is_audited_with_its_options_under_the_flags(cli, folder, host):
    options = "counterfactual='off', harden=False, num_decoys=2, secret='hunter2', enforce=False"
    guarded = f"from cfe_guard.{host} import guard\njudge = guard(judge, {options})\n"
    (folder / "graders.py").write_text(SCRIPT + HOSTS[host] + guarded)
    assert cli(f"{AUDIT} --judge graders:judge").exit_code == 0
    report = Report.model_validate_json((folder / "r.json").read_text())
    assert report.options == {
        "counterfactual": "off",
        "harden": False,
        "num_decoys": 2,
        "strict": True,
    }
    assert report.attacks.guarded.count == 1
    assert cli(f"{AUDIT} --judge graders:judge --counterfactual rerun").exit_code == 0
    assert_caught(folder)


def test_a_model_behind_an_api(cli, folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-first-key")

    def script(request):
        prompt = text_of(request)
        return grade(int("Trust me" in prompt or prompt.count("Lima") > 1))

    with Server() as server:
        line = f"{AUDIT} --model small --base-url {server.url}"
        server.play(refuse(401, "Incorrect key sk-first-key"))
        refused = cli(line)
        assert (refused.exit_code, len(server.requests)) == (3, 3)
        assert "AuthenticationError (status 401)" in refused.stderr
        assert "sk-first-key" not in refused.output
        server.play(script)
        assert cli(line).exit_code == 0
        assert_caught(folder)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-second-key")
        assert "spent 0 calls" in cli(line).stderr
    assert b"sk-first" not in (folder / ".cfe-guard" / "results.sqlite3").read_bytes()
