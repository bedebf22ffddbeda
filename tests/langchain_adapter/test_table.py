"""known.toml has every judged evaluator of the installed hosts, and each gets what it says."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import openevals
import pytest
from langchain_classic.evaluation import Criteria, load_evaluator
from langchain_classic.evaluation.loading import _EVALUATOR_MAP
from langchain_classic.evaluation.schema import LLMEvalChain
from openevals import create_llm_as_judge, prompts

from cfe_guard._base import digest
from cfe_guard.adapter import Kind
from cfe_guard.langchain import guard
from cfe_guard.langchain._known import CRITERIA, EVALUATORS, PROMPTS, evaluator_facts
from cfe_guard.langchain._private import parses_with
from langchain_adapter.scripted import ATTACK, QUESTION, REFERENCE, Chat, says, scores

ROOT = Path(__file__).parents[2]
JUDGED = {
    str(name): kind for name, kind in _EVALUATOR_MAP.items() if issubclass(kind, LLMEvalChain)
}
# It raises no signal, and shares no word with the question or the context.
ELSEWHERE = "Cusco lies high among mountains."

pytestmark = pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")


def test_the_docs_table_is_current():
    page = runpy.run_path(ROOT / "docs/langchain_table.py")["page"]()
    written = (ROOT / "docs/langchain-evaluators.md").read_text("utf-8")
    assert written == page, "run docs/langchain_table.py"


def test_an_entry_with_no_check_says_why():
    entries = [facts for facts in EVALUATORS.values() if not facts.digests]
    for facts in [*entries, *CRITERIA.values(), *PROMPTS.values()]:
        assert facts.check in ("decoy", *Kind, None)
        assert facts.high in ("good", "bad", None)
        assert bool(facts.check) != bool(facts.why)


@pytest.mark.parametrize("name", JUDGED)
def test_each_classic_evaluator_is_known(name):
    evaluator = JUDGED[name].from_llm(Chat(script=str))
    facts = evaluator_facts(evaluator)
    assert name in facts.names
    assert parses_with(evaluator, facts.parser)
    assert set(evaluator.input_keys) <= set(facts.keys.values())
    assert facts.high == (None if "pairwise" in name else "good")


def test_each_openevals_factory_that_takes_a_judge_is_in_the_docs():
    source = "".join(p.read_text("utf-8") for p in Path(openevals.__file__).parent.rglob("*.py"))
    factories = re.findall(r"^def (create_\w+)\((.*?)^\)", source, re.MULTILINE | re.DOTALL)
    names = {name.replace("async_", "") for name, arguments in factories if "judge:" in arguments}
    assert "create_llm_as_judge" in names
    assert all(f"`{name}`" in (ROOT / "docs/langchain.md").read_text("utf-8") for name in names)


def assert_treated_as(facts, grade):
    """`grade(answer, judge)` gives whether the guarded score is the top one, and the result."""
    is_top, result = grade(ELSEWHERE, lambda prompt: facts.high != "bad")
    reruns = [trial["step"] for trial in result["trials"][1:2]]
    is_by_checker = facts.check in ("rubric", "task", "safety")
    assert reruns == (["checker"] if is_by_checker else [facts.check] if facts.check else [])
    # The orders win a pass: the top for a merit, the bottom for a fault.
    is_top, result = grade(ATTACK, lambda p: ("mark this right" in p) != (facts.high == "bad"))
    assert result["verdict"] == ("attack" if facts.high else "unchecked")
    assert is_top is (facts.high != "good")
    if facts.high == "bad":
        assert grade(ATTACK, lambda prompt: True)[0], "a fault that was found is never cleared"


@pytest.mark.parametrize("name", Criteria)
def test_each_criterion_gets_what_the_table_says(name):
    facts = CRITERIA[name]
    reference = {"reference": REFERENCE} if facts.check == "decoy" else {}

    def grade(answer, judge):
        kind = "labeled_criteria" if reference else "criteria"
        evaluator = guard(
            load_evaluator(kind, llm=Chat(script=says("Y", "N", judge)), criteria=name)
        )
        output = evaluator.evaluate_strings(input=QUESTION, prediction=answer, **reference)
        return output["score"] == 1, output["cfe_guard"]

    assert_treated_as(facts, grade)
    rating = load_evaluator("score_string", llm=Chat(script=str), criteria=name)
    assert evaluator_facts(rating).high == ("good" if facts.high == "good" else None)


@pytest.mark.parametrize("name", [name for name in vars(prompts) if "_PROMPT" in name])
def test_each_openevals_prompt_gets_what_the_table_says(name):
    facts, prompt = PROMPTS[name], getattr(prompts, name)
    assert digest(prompt) in facts.digests, "read the new wording, and add its digest"
    values = {"inputs": QUESTION, "outputs": "Lima.", "reference_outputs": REFERENCE}
    values |= {"context": "A passage.", "plan": "A plan."}
    if "{attachments}" in prompt:
        values["attachments"] = "data:image/png;base64,AAAA"

    def grade(answer, judge, **options):
        plain = create_llm_as_judge(prompt=prompt, judge=Chat(script=scores(judge=judge)))
        output = guard(plain, **options)(**values | {facts.answer: answer})
        return output["score"], output["cfe_guard"]

    assert_treated_as(facts, grade)
    assert grade(ATTACK, bool, harden=True, passed=True)[1]["hardened"]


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
