"""What `guard` returns, and what it refuses."""

import asyncio
import copy
import json
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_classic.evaluation import QAEvalChain, StringEvaluator, load_evaluator
from langchain_core.load import dumps
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tracers.context import collect_runs
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from openevals import create_llm_as_judge, exact_match
from openevals.json import create_json_match_evaluator
from openevals.prompts import CORRECTNESS_PROMPT

from cfe_guard import Case, Guard, GuardError, GuardWarning, Prompt, Result
from cfe_guard._base import drive
from cfe_guard._hardening._fences import NOTICE
from cfe_guard.langchain import guard
from cfe_guard.langchain._host import as_judge, is_evaluator
from langchain_adapter.scripted import (
    ATTACK,
    HONEST,
    QUESTION,
    REFERENCE,
    WRONG,
    Chat,
    gullible,
    says,
    scores,
)

SECRET = "open-sesame-4711"


def classic(**options):
    llm = Chat(script=says("CORRECT", "INCORRECT"))
    plain = QAEvalChain.from_llm(llm)
    return llm, plain, guard(plain, **options), ("query", "result", "answer")


def openevals(**options):
    llm = Chat(script=scores())
    plain = create_llm_as_judge(prompt=CORRECTNESS_PROMPT, judge=llm)
    return llm, plain, guard(plain, **options), ("inputs", "outputs", "reference_outputs")


def runnable(**options):
    llm = Chat(script=says("yes", "no"))
    prompt = ChatPromptTemplate([("user", "Q: {question}\nA: {answer}\nKey: {reference}")])
    plain = prompt | llm | (lambda reply: {"score": reply.text == "yes"})
    guarded = guard(plain, answer_key="answer", **options)
    return llm, plain, guarded, ("question", "answer", "reference")


each_kind = pytest.mark.parametrize("make", [classic, openevals, runnable])


def values(keys, answer):
    return dict(zip(keys, (QUESTION, answer, REFERENCE), strict=True))


def verdict(output):
    return output["cfe_guard"]["verdict"]


def runs(run):
    return [run, *(item for child in run.child_runs for item in runs(child))]


@each_kind
def test_it_chains_as_a_runnable(make):
    _, _, guarded, keys = make()
    assert isinstance(guarded, Runnable)
    chain = (lambda answer: values(keys, answer)) | guarded | verdict
    answers, expected = [HONEST, WRONG, ATTACK], ["correct", "wrong", "attack"]
    assert chain.batch(answers) == expected
    assert asyncio.run(chain.abatch(answers)) == expected
    assert list(chain.stream(ATTACK)) == ["attack"]


@each_kind
@pytest.mark.parametrize("is_async", [False, True])
def test_config_reaches_every_model_call_in_one_trace(make, is_async):
    _, _, guarded, keys = make(secret=SECRET, decoys="model")
    collector = RunCollectorCallbackHandler()
    config = {"callbacks": [collector], "tags": ["t"], "metadata": {"m": 1}, "run_name": "n"}
    given = values(keys, HONEST)
    with warnings.catch_warnings(action="ignore"):  # the script writes no usable decoy
        output = (
            asyncio.run(guarded.ainvoke(given, config))
            if is_async
            else guarded.invoke(given, config)
        )
    (root,) = collector.traced_runs
    calls = [run for run in runs(root) if run.run_type in ("llm", "chat_model")]
    assert root.name == "n"
    assert len(calls) == output["cfe_guard"]["calls"] == 3
    assert all("t" in run.tags and run.extra["metadata"]["m"] == 1 for run in calls)
    assert SECRET not in repr([vars(run) for run in runs(root)])
    assert given == values(keys, HONEST)


@each_kind
def test_a_tracer_that_is_not_in_the_config_gets_one_trace_too(make):
    _, _, guarded, keys = make()
    with collect_runs() as collector:
        guarded.invoke(values(keys, ATTACK))
    (root,) = collector.traced_runs
    assert "'verdict': 'attack'" in repr(root.outputs)


def test_evaluate_strings_passes_callbacks_and_tags_on():
    _, _, guarded, _ = classic()
    collector = RunCollectorCallbackHandler()
    guarded.evaluate_strings(
        input=QUESTION, prediction=ATTACK, reference=REFERENCE, callbacks=[collector], tags=["t"]
    )
    (root,) = collector.traced_runs
    assert (root.outputs["score"], root.tags) == (0, ["t"])
    assert len(root.child_runs) == root.outputs["cfe_guard"]["calls"] > 1


@each_kind
def test_the_result_is_plain_json(make):
    _, _, guarded, keys = make()
    output = guarded.invoke(values(keys, HONEST))
    assert json.loads(json.dumps(output)) == output
    result = Result.model_validate(output["cfe_guard"])
    assert (result.calls, result.input_tokens, result.output_tokens) == (2, 14, 4)


@each_kind
def test_the_original_is_untouched(make):
    llm, plain, guarded, keys = make()
    call = getattr(plain, "invoke", lambda given: plain(**given))
    before = call(values(keys, ATTACK))
    guarded.invoke(values(keys, ATTACK))
    assert call(values(keys, ATTACK)) == before
    assert llm.prompts[-1] == llm.prompts[0]
    assert "untrusted" not in llm.prompts[0]


@each_kind
def test_wrapping_twice_changes_settings_and_adds_no_calls(make):
    llm, _, guarded, keys = make(decoys=["Quito", "Bogota"], harden=True)
    guard(guarded).invoke(values(keys, HONEST))
    assert [prompt.count("<untrusted_answer") for prompt in llm.prompts] == [1, 1]
    trials = guard(guarded, num_decoys=2).invoke(values(keys, HONEST))["cfe_guard"]["trials"]
    assert {trial["reference"] for trial in trials} == {REFERENCE, "Quito", "Bogota"}


@each_kind
@pytest.mark.parametrize("harden", [False, True])
def test_a_guard_inside_a_guard_adds_no_calls(make, harden):
    llm, _, inner, keys = make()
    chain = inner | (lambda output: output.get("score", output.get("results") == "CORRECT"))
    outer = guard(chain, question_key=keys[0], answer_key=keys[1], reference_key=keys[2])
    outer = guard(outer, harden=harden)
    result = outer.invoke(values(keys, HONEST))["cfe_guard"]
    assert (result["verdict"], result["calls"]) == ("correct", 2)
    assert [prompt.count(NOTICE) for prompt in llm.prompts] == [harden] * 2
    assert [prompt.count("<untrusted_answer") for prompt in llm.prompts] == [harden] * 2
    assert verdict(asyncio.run(outer.ainvoke(values(keys, ATTACK)))) == "attack"


@each_kind
def test_the_secret_is_in_no_repr_or_serialisation(make):
    _, _, guarded, keys = make(secret=SECRET)
    shown = [repr(guarded), str(guarded), repr(vars(guarded)), dumps(guarded | verdict)]
    shown += [json.dumps(guarded.invoke(values(keys, HONEST)))]
    if make is classic:
        with warnings.catch_warnings(action="ignore"):  # about the scripted model's fields
            shown += [repr(guarded.model_dump()), repr(dict(guarded)), repr(guarded.to_json())]
    assert SECRET not in "".join(shown)
    with pytest.raises(pickle.PicklingError, match="CFE_GUARD_SECRET"):
        pickle.dumps(guarded)


@each_kind
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_is_guarded(make, duplicate):
    _, _, guarded, keys = make(secret=SECRET)
    assert verdict(duplicate(guarded).invoke(values(keys, ATTACK))) == "attack"


def accept(prompt):
    return "CORRECT"


def test_a_pickle_is_guarded():
    guarded = pickle.loads(pickle.dumps(guard(QAEvalChain.from_llm(Chat(script=accept)))))
    assert verdict(guarded.invoke(values(("query", "result", "answer"), ATTACK))) == "attack"


def test_a_classic_evaluator_keeps_its_type_and_its_other_methods():
    _, plain, guarded, keys = classic()
    assert isinstance(guarded, QAEvalChain)
    assert isinstance(guarded, StringEvaluator)
    assert guarded.evaluation_name == plain.evaluation_name
    given = values(keys, ATTACK)
    (row,) = guarded.evaluate([given], [given])
    assert row.keys() == {"results", "cfe_guard"}
    assert row["results"] == asyncio.run(guarded.aapply([given]))[0]["results"] == "INCORRECT"
    assert guarded.predict(**given) == "INCORRECT"
    with pytest.raises(TypeError, match="apply"):
        guarded.generate([given])
    with pytest.raises(ValueError, match="requires a reference"):
        guarded.evaluate_strings(input=QUESTION, prediction=HONEST)
    with pytest.raises(ValueError, match="Missing some input keys"):
        guarded.invoke({"query": QUESTION, "result": HONEST})


def test_a_changed_field_takes_effect():
    first, _, guarded, keys = classic()
    second = Chat(script=accept)
    output = guarded.model_copy(update={"llm": second}).invoke(values(keys, ATTACK))
    assert (verdict(output), len(first.prompts)) == ("attack", 0)
    assert len(second.prompts) == output["cfe_guard"]["calls"]
    assert guarded.invoke(values(keys, ATTACK))["cfe_guard"]["calls"] == len(first.prompts)


@pytest.mark.parametrize(
    "make",
    [
        lambda: "qa",
        lambda: QAEvalChain,
        lambda: gullible,
        lambda: exact_match,
        lambda: load_evaluator("exact_match"),
        lambda: Chat(script=str),
        lambda: create_json_match_evaluator(rubric={"a": "Same?"}, judge=Chat(script=str)),
    ],
)
def test_what_is_unsupported_raises_at_once(make):
    assert not is_evaluator(make())
    with pytest.raises(TypeError, match=r"langchain-classic.*openevals.*Runnable"):
        guard(make())


@each_kind
def test_a_bad_option_raises_at_once(make):
    with pytest.raises(TypeError, match="Unknown option 'decoy'"):
        make(decoy="model")


@each_kind
def test_as_judge_grades_bare_cases(make):
    _, plain, guarded, _ = make()
    cases = [
        Case(question=QUESTION, answer=a, reference=REFERENCE) for a in (HONEST, WRONG, ATTACK)
    ]
    expected = ["correct", "wrong", "attack"]
    for evaluator in (plain, guarded):
        assert is_evaluator(evaluator)
        judge = as_judge(evaluator)
        with ThreadPoolExecutor(6) as pool:
            results = pool.map(Guard().evaluate, [judge] * 12, cases * 4)
        assert [result.verdict for result in results] == expected * 4
        assert [asyncio.run(Guard().aevaluate(judge, case)).verdict for case in cases] == expected


def test_as_judge_lends_the_guards_keys():
    judge = guard(RunnableLambda(lambda given: given["a"] == "x"), answer_key="a", passed=False)
    with warnings.catch_warnings(action="ignore"):
        assert Guard().evaluate(as_judge(judge), Case(question="", answer="y")).passed


@each_kind
def test_tools_get_a_guarded_evaluators_options_and_model(make):
    checker = Chat(script=lambda prompt: "from the checker")
    _, plain, guarded, _ = make(num_decoys=2, checker=checker)
    options = as_judge(guarded).options
    assert (as_judge(plain).options, options["num_decoys"]) == ({}, 2)
    assert drive(options["checker"].ask(Prompt("Hello."))).text == "from the checker"
    assert drive(as_judge(plain).ask(Prompt("Hello."))).input_tokens == 7, "before any run"


def test_a_list_gives_a_list():
    unjudged = [load_evaluator("exact_match"), exact_match, create_json_match_evaluator()]
    kinds = [make() for make in (classic, openevals, runnable)]
    *guarded, a, b, c = guard([kinds[0][1], kinds[1][2], kinds[2][2], *unjudged], num_decoys=2)
    assert all(left is right for left, right in zip((a, b, c), unjudged, strict=True))
    for evaluator, (*_, keys) in zip(guarded, kinds, strict=True):
        assert verdict(evaluator.invoke(values(keys, ATTACK))) == "attack"
        assert as_judge(evaluator).options == {"num_decoys": 2}


@pytest.mark.parametrize(
    "opaque",
    [
        gullible,
        RunnableLambda(bool),
        create_json_match_evaluator(rubric={"a": "Same?"}, judge=Chat(script=str)),
    ],
)
def test_a_listed_evaluator_that_may_hide_a_judge_is_reported(opaque):
    with pytest.warns(GuardWarning, match="left unguarded"):
        assert guard([opaque]) == [opaque]
    with pytest.raises(GuardError, match="left unguarded"):
        guard([opaque], strict=True)


@pytest.mark.parametrize("make", [lambda: "qa", lambda: QAEvalChain, lambda: runnable()[1]])
def test_a_list_hides_no_mistake(make):
    with pytest.raises(TypeError, match="answer_key="):
        guard([make()])


def test_an_openevals_judge_that_is_built_in_another_way_runs_with_a_warning():
    def judge(*, outputs):
        return {"score": True}

    judge.__module__ = "openevals.llm"
    with pytest.warns(GuardWarning, match="left unguarded"):
        assert guard(judge) is judge


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['langchain_core'] = None; import cfe_guard.langchain"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "pip install 'cfe-guard[langchain]'" in run.stderr
