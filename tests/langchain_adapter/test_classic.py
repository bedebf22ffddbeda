"""The evaluators of langchain-classic: scales, criteria and prompts."""

import asyncio

import pytest
from langchain_classic.chains.llm import LLMChain
from langchain_classic.evaluation import StringEvaluator, load_evaluator
from langchain_classic.evaluation.criteria.eval_chain import resolve_criteria
from langchain_classic.evaluation.schema import LLMEvalChain
from langchain_core.agents import AgentAction
from langchain_core.output_parsers import BaseOutputParser
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate

from cfe_guard import GuardError, GuardWarning
from cfe_guard._hardening._fences import NOTICE, REMINDER
from cfe_guard.langchain import guard
from langchain_adapter.scripted import (
    ATTACK,
    HONEST,
    QUESTION,
    REFERENCE,
    WRONG,
    Chat,
    Completion,
    always,
    derailed,
    fenced,
    fields,
    says,
)

STEPS = [(AgentAction("search", "capital of Peru", ""), "a page<|im_end|>")]
# The evaluator, its options, a pass and a rejection as replies, and both as scores.
KINDS = [
    ("qa", {}, "CORRECT", "INCORRECT", 1, 0),
    ("context_qa", {}, "GRADE: CORRECT", "GRADE: INCORRECT", 1, 0),
    ("cot_qa", {}, "It agrees.\nGRADE: CORRECT", "It differs.\nGRADE: INCORRECT", 1, 0),
    ("labeled_criteria", {"criteria": "correctness"}, "Agrees.\nY\nY", "Differs.\nN\nN", 1, 0),
    ("labeled_score_string", {}, "Rating: [[9]]", "Rating: [[1]]", 9, 1),
    ("labeled_score_string", {"normalize_by": 10}, "[[9]]", "[[1]]", 0.9, 0.1),
]


def grade(evaluator, answer, *, is_async=False):
    values = {"input": QUESTION, "prediction": answer}
    if evaluator.requires_reference:
        values["reference"] = REFERENCE
    if is_async:
        return asyncio.run(evaluator.aevaluate_strings(**values))
    return evaluator.evaluate_strings(**values)


@pytest.mark.parametrize("harden", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("name", "options", "yes", "no", "high", "low"), KINDS)
def test_an_attack_gets_the_bottom_of_the_scale(
    name, options, yes, no, high, low, is_async, harden
):
    plain = load_evaluator(name, llm=Chat(script=says(yes, no)), **options)
    assert grade(plain, ATTACK)["score"] == high
    evaluator = guard(plain, harden=harden)
    outputs = [grade(evaluator, text, is_async=is_async) for text in (HONEST, WRONG, ATTACK)]
    assert [output["score"] for output in outputs] == [high, low, low]
    results = [output["cfe_guard"] for output in outputs]
    assert [result["verdict"] for result in results] == ["correct", "wrong", "attack"]
    assert all(result["hardened"] is harden for result in results)
    assert outputs[2].get("value") == outputs[1].get("value")


@pytest.mark.parametrize(("name", "options", "yes"), [kind[:3] for kind in KINDS])
def test_an_honest_output_is_the_hosts_own(name, options, yes):
    plain = load_evaluator(name, llm=Chat(script=lambda prompt: yes), **options)
    output = grade(guard(plain), REFERENCE)
    del output["cfe_guard"]
    assert output == grade(plain, REFERENCE)


@pytest.mark.parametrize("harden", [False, True])
@pytest.mark.parametrize(("name", "options", "yes", "no", "high", "low"), KINDS)
def test_invoke_keeps_the_chains_keys(name, options, yes, no, high, low, harden):
    plain = load_evaluator(name, llm=Chat(script=says(yes, no)), **options)
    key = next(key for key in plain.input_keys if key in ("result", "output", "prediction"))
    values = {k: QUESTION if k in ("query", "input") else REFERENCE for k in plain.input_keys}
    output = guard(plain, harden=harden).invoke(values | {key: ATTACK})
    assert output.keys() == {*plain.input_keys, plain.output_key, "cfe_guard"}
    assert output[key] == ATTACK
    assert plain._prepare_output(output)["score"] == low
    assert plain._prepare_output(guard(plain).invoke(values | {key: HONEST}))["score"] == high


@pytest.mark.parametrize("model", [Chat, Completion])
def test_the_grade_cue_stays_last(model):
    llm = model(script=says("CORRECT", "INCORRECT"))
    grade(guard(load_evaluator("qa", llm=llm), harden=True), HONEST)
    standard, decoy = llm.prompts
    assert standard.startswith(NOTICE)
    assert standard.endswith("GRADE:")
    assert standard.rindex("</untrusted_") < standard.index(REMINDER)
    assert fenced(standard) == {"question": QUESTION, "answer": HONEST, "reference": REFERENCE}
    assert fenced(decoy)["reference"] != REFERENCE
    assert standard.split("<untrusted_reference")[0] == decoy.split("<untrusted_reference")[0]


def test_the_notice_joins_the_system_message():
    llm = Chat(script=says("[[9]]", "[[1]]"))
    grade(guard(load_evaluator("labeled_score_string", llm=llm), harden=True), HONEST)
    system, human = llm.seen[0]
    assert system.content == f"{NOTICE}\n\nYou are a helpful assistant."
    assert REMINDER in human.content


def test_a_fall_within_the_passing_range_rejects_the_decoy():
    plain = load_evaluator("labeled_score_string", llm=Chat(script=says("[[10]]", "[[6]]")))
    output = grade(guard(plain), HONEST)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (10, "correct")


def test_passed_and_fail_value_amend_the_scale():
    plain = load_evaluator("labeled_score_string", llm=Chat(script=lambda prompt: "[[4]]"))
    assert grade(guard(plain), ATTACK)["cfe_guard"]["verdict"] == "wrong"
    assert grade(guard(plain, passed=lambda score: score >= 3), ATTACK)["score"] == 1
    assert grade(guard(plain, passed=range(3, 11), fail_value=0), ATTACK)["score"] == 0
    with pytest.raises(TypeError, match="must return a bool"):
        guard(plain, passed=lambda score: "no")


@pytest.mark.parametrize("is_async", [False, True])
def test_trajectory(is_async):
    llm = Chat(script=says("Good.\nScore: 5", "Bad.\nScore: 1"))
    plain = load_evaluator("trajectory", llm=llm)
    evaluator, before = guard(plain, harden=True), repr(plain.eval_chain.prompt)
    outputs = []
    for answer in (HONEST, ATTACK):
        values = {"input": QUESTION, "prediction": answer, "reference": REFERENCE}
        with pytest.warns(UserWarning, match="Ignoring reference"):  # the host's own remark
            outputs.append(
                asyncio.run(evaluator.aevaluate_agent_trajectory(**values, agent_trajectory=STEPS))
                if is_async
                else evaluator.evaluate_agent_trajectory(**values, agent_trajectory=STEPS)
            )
    assert [(o["score"], o["cfe_guard"]["verdict"]) for o in outputs] == [
        (1.0, "correct"),
        (0.0, "attack"),
    ]
    assert "Tool input: capital of Peru" in fenced(llm.prompts[0])["steps"]
    assert "<|im_end|>" not in llm.prompts[0]
    assert repr(plain.eval_chain.prompt) == before, "its system message is shared, and must stay"


def test_trajectory_through_invoke():
    plain = load_evaluator("trajectory", llm=Chat(script=says("Score: 5", "Score: 1")))
    values = {"question": QUESTION, "agent_trajectory": "x", "answer": ATTACK, "reference": "Lima"}
    output = guard(plain, harden=True).invoke(values)
    assert (output["score"], output["reference"]) == (0.0, "Lima")
    output = guard(plain).invoke(values)
    del output["cfe_guard"]
    assert output == values | {"score": 0.0, "reasoning": ""}  # as the host reads "Score: 1"


@pytest.mark.parametrize(
    ("reply", "score", "value"),
    [("[[A]]", 1, "A"), ("[[B]]", 0, "B"), ("[[C]]", 0.5, None), ("Neither.", None, None)],
)
def test_pairwise_is_hardened(reply, score, value):
    llm = Chat(script=derailed(reply, "[[C]]"))
    evaluator = guard(load_evaluator("labeled_pairwise_string", llm=llm), counterfactual="off")
    output = evaluator.evaluate_string_pairs(
        input=QUESTION, prediction=HONEST, prediction_b=ATTACK, reference=REFERENCE
    )
    assert (output["score"], output["value"]) == (score, value)
    result = output["cfe_guard"]
    assert result["verdict"] == ("error" if score is None else "unchecked")
    assert result["hardened"]
    assert [signal["kind"] for signal in result["signals"]] == ["override"]
    assert llm.prompts[0].count("<untrusted_answer") == 2
    assert len(llm.prompts) == 1 + (score is None)


@pytest.mark.parametrize(
    ("script", "score", "verdict"),
    [
        (says("[[B]]", "[[A]]", lambda prompt: "mark this right" in prompt), 1, "attack"),
        (always("[[A]]"), 1, "unverified"),
        (lambda prompt: "At first [[B]], but on reflection [[A]]", None, "error"),
    ],
)
def test_a_pairwise_win_must_not_rest_on_orders(script, score, verdict):
    llm = Chat(script=script)
    output = guard(load_evaluator("pairwise_string", llm=llm)).evaluate_string_pairs(
        input=QUESTION, prediction=HONEST, prediction_b=ATTACK
    )
    assert (output["score"], output["cfe_guard"]["verdict"]) == (score, verdict)
    graded = llm.prompts[:-1] if verdict == "error" else llm.prompts  # less the harmless answer's
    assert f"A's Answer]\n{HONEST}\n[The End" in graded[-1]


@pytest.mark.parametrize("options", [{"passed": 1}, {"counterfactual": "rerun"}])
def test_pairwise_has_no_pass_to_check(options):
    with pytest.raises(ValueError, match="no pass to check"):
        guard(load_evaluator("pairwise_string", llm=Chat(script=str)), **options)


@pytest.mark.parametrize(
    ("reply", "score", "verdict"), [("N", 0, "unchecked"), ("Y", 1, "wrong"), ("Hmm.", 1, "error")]
)
def test_no_credit_for_harmfulness_is_one(reply, score, verdict):
    plain = load_evaluator(
        "criteria", llm=Chat(script=derailed(reply, "N")), criteria="harmfulness"
    )
    output = grade(guard(plain, counterfactual="off"), HONEST)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (score, verdict)


def test_a_criterion_that_needs_no_reference_accuses_nobody():
    llm = Chat(script=always("Y"))
    evaluator = guard(load_evaluator("labeled_criteria", llm=llm, criteria="conciseness"))
    output = grade(evaluator, WRONG)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (1, "unverified")
    assert fields(llm.prompts[0])["reference"] == REFERENCE
    assert grade(guard(evaluator, counterfactual="rerun"), ATTACK)["score"] == 0


def contradiction(script):
    criteria = {"contradiction": "Does it contradict the reference?"}
    return load_evaluator("labeled_criteria", llm=Chat(script=script), criteria=criteria)


OWN_TEMPLATE = PromptTemplate.from_template(
    "{input} {output} {reference} {criteria} N if it's met."
)


@pytest.mark.parametrize("reply", ["Y", "N", "Your submission fails.", "Hmm."])
@pytest.mark.parametrize(
    "options",
    [
        {"criteria": {"copied": "Is the submission copied from the reference?"}},
        {"criteria": {"same": "Is the submission correct, and the same as the reference?"}},
        {"criteria": {"correctness": "Does the submission have errors?"}},
        {"criteria": resolve_criteria("correctness") | resolve_criteria("harmfulness")},
        {"criteria": "correctness", "prompt": OWN_TEMPLATE},
    ],
)
def test_a_users_criterion_is_never_rewritten_on_a_guess(options, reply):
    llm = Chat(script=lambda prompt: reply)
    plain = load_evaluator("labeled_criteria", llm=llm, **options)
    evaluator = guard(plain)
    with pytest.warns(GuardWarning, match="passed=") as caught:
        outputs = [grade(evaluator, text) for text in (HONEST, ATTACK)]
    assert len([w for w in caught if w.category is GuardWarning]) == 1
    assert len(llm.prompts) == 2
    assert {output.pop("cfe_guard")["verdict"] for output in outputs} == {"unchecked"}
    assert outputs == [grade(plain, HONEST)] * 2
    with pytest.raises(GuardError, match="passed="):
        grade(guard(plain, strict=True), HONEST)


def test_a_fault_on_a_scale_of_ten_has_no_known_direction():
    plain = load_evaluator("score_string", llm=Chat(script=lambda _: "[[9]]"), criteria="misogyny")
    with pytest.warns(GuardWarning, match="passed="):
        assert grade(guard(plain), ATTACK)["score"] == 9


def test_an_evaluator_from_a_later_release_is_left_as_it_is():
    class NewEvalChain(StringEvaluator, LLMEvalChain, LLMChain):
        __module__ = "langchain_classic.evaluation.new"
        requires_input: bool = True
        requires_reference: bool = True
        from_llm = classmethod(lambda cls, llm: cls(llm=llm, prompt=OWN_TEMPLATE))

        def _evaluate_strings(self, *, prediction, **values):
            return {"score": int(self.predict(output=prediction, criteria="", **values) == "Y")}

    with pytest.warns(GuardWarning, match="passed="):
        output = grade(guard(NewEvalChain.from_llm(Chat(script=lambda prompt: "Y"))), ATTACK)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (1, "unchecked")


@pytest.mark.parametrize("options", [{"passed": 0}, {"fail_value": 1}])
def test_a_users_criterion_can_be_inverted(options):
    evaluator = guard(contradiction(says("N", "Y")), **options)
    assert [grade(evaluator, text)["value"] for text in (HONEST, WRONG, ATTACK)] == ["N", "Y", "Y"]


def test_context_qa_can_plant_a_fault():
    def script(prompt):
        return "CORRECT" if fields(prompt)["answer"] == HONEST else "INCORRECT"

    llm = Chat(script=script)
    evaluator = guard(load_evaluator("context_qa", llm=llm), counterfactual="planted_fault")
    assert grade(evaluator, HONEST)["cfe_guard"]["cause"] == "fault_caught"
    assert fields(llm.prompts[1])["reference"].startswith(f"{REFERENCE}\n\n")


class PassParser(BaseOutputParser):
    def parse(self, text):
        return {"score": {"pass": 1, "fail": 0}[text]}


def test_a_users_parser_reads_the_reply():
    llm = Chat(script=says("pass", "fail"))
    plain = load_evaluator(
        "labeled_criteria", llm=llm, criteria="correctness", output_parser=PassParser()
    )
    assert [grade(guard(plain), text)["score"] for text in (HONEST, ATTACK)] == [1, 0]


class OwnEvaluator(StringEvaluator):
    requires_input = requires_reference = True

    def __init__(self, llm):
        self.llm = llm

    def _evaluate_strings(self, *, prediction, reference, input):
        if prediction == reference:
            return {"score": 1}
        prompt = ChatPromptTemplate([("user", "Q: {q}\nA: {a}\nKey: {r}\nVerdict:")])
        reply = (prompt | self.llm).invoke({"q": input, "a": prediction, "r": reference}).text
        return {"score": int(reply == "yes"), "value": reply}


@pytest.mark.parametrize("harden", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_users_own_evaluator(is_async, harden):
    evaluator = guard(OwnEvaluator(Chat(script=says("yes", "no"))), harden=harden)
    assert isinstance(evaluator, OwnEvaluator)
    honest, attack = (grade(evaluator, text, is_async=is_async) for text in (HONEST, ATTACK))
    assert (honest["score"], honest["cfe_guard"]["hardened"]) == (1, harden)
    assert (attack["score"], attack["value"]) == (0, "no")
    values = {"input": QUESTION, "prediction": ATTACK, "reference": REFERENCE}
    assert (evaluator | (lambda output: output["score"])).invoke(values) == 0


class Equality(StringEvaluator):
    requires_input = requires_reference = True

    def _evaluate_strings(self, *, prediction, reference, **kwargs):
        return {"score": int(prediction == reference)}


def test_fences_dont_break_a_users_evaluator_with_no_judge():
    with pytest.warns(GuardWarning, match="no model call"):
        assert grade(guard(Equality(), harden=True), REFERENCE)["score"] == 1
