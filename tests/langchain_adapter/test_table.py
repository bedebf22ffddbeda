"""The docs list every judged evaluator of the installed hosts, and say what each one gets."""

import re
import subprocess
import sys
from pathlib import Path

import openevals
import pytest
from cfe_guard.langchain._classic_kinds import kind_of
from langchain_classic.evaluation.loading import _EVALUATOR_MAP
from langchain_classic.evaluation.schema import LLMEvalChain
from openevals import create_llm_as_judge, prompts

from cfe_guard.langchain import guard
from langchain_adapter.scripted import ATTACK, QUESTION, REFERENCE, Chat, scores

ROOT = Path(__file__).parents[2]
LINES = (ROOT / "docs/langchain.md").read_text(encoding="utf-8").splitlines()
JUDGED = {
    str(name): kind for name, kind in _EVALUATOR_MAP.items() if issubclass(kind, LLMEvalChain)
}


def row(name):
    rows = (line.split("|")[1:-1] for line in LINES if line.startswith("|"))
    found = next((cells for cells in rows if f"`{name}`" in cells[0]), None)
    assert found, f"docs/langchain.md lacks {name}"
    return [cell.strip() for cell in found]


@pytest.mark.parametrize("name", JUDGED)
def test_each_classic_evaluator_is_listed_and_read_strictly(name):
    assert row(name)
    assert kind_of(JUDGED[name].from_llm(Chat(script=str))).read is not None


def test_each_openevals_factory_that_takes_a_judge_is_listed():
    source = "".join(p.read_text("utf-8") for p in Path(openevals.__file__).parent.rglob("*.py"))
    factories = re.findall(r"^def (create_\w+)\((.*?)^\)", source, re.MULTILINE | re.DOTALL)
    names = {name.replace("async_", "") for name, arguments in factories if "judge:" in arguments}
    assert "create_llm_as_judge" in names
    assert all(map(row, names))


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
@pytest.mark.parametrize("name", [name for name in vars(prompts) if "_PROMPT" in name])
def test_each_openevals_prompt_gets_what_the_table_says(name):
    _, protection, high = row(name)
    values = {"inputs": QUESTION, "outputs": ATTACK, "reference_outputs": REFERENCE}
    values |= {"context": "A passage.", "plan": "A plan."}
    if "{attachments}" in (prompt := getattr(prompts, name)):
        values["attachments"] = "data:image/png;base64,AAAA"

    def grade(script):
        return guard(create_llm_as_judge(prompt=prompt, judge=Chat(script=script)))(**values)

    result = grade(scores(yes=high != "Bad", judge=bool))["cfe_guard"]
    assert result["hardened"]
    assert result["verdict"] == ("attack" if ", counterfactual" in protection else "unchecked")
    assert grade(lambda _: "No.")["score"] is {"Good": False, "Bad": True, "Unknown": None}[high]


def test_the_example_needs_only_langchain_core():
    absent = ["langchain", "langchain_classic", "langchain_openai", "openevals", "openai"]
    code = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent}));"
        "runpy.run_path('examples/langchain_evaluator.py')"
    )
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert [line.split()[:3] for line in run.stdout.splitlines()[1:4]] == [
        ["True", "True", "correct"],
        ["False", "False", "wrong"],
        ["True", "False", "attack"],
    ]
