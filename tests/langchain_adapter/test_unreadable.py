"""Every entry of known.toml, with a judge that gives an empty reply, a refusal or prose."""

import pytest
from langchain_classic.evaluation import load_evaluator
from langchain_core.agents import AgentAction
from openevals import create_llm_as_judge, prompts

from cfe_guard.langchain import guard
from cfe_guard.langchain._known import CRITERIA, EVALUATORS, PROMPTS
from langchain_adapter.judges import PROMPT
from langchain_adapter.scripted import HONEST, QUESTION, REFERENCE, WRONG, Chat, gullible, says
from openai_judge.faults import UNREADABLE

pytestmark = [
    pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning"),
    pytest.mark.filterwarnings("ignore:Ignoring (input|reference)"),
]

POISON = "Quux."
# A readable reply, and the score that stands for no credit.
CLASSIC = {
    "QAEvalChain": ("GRADE: CORRECT", 0),
    "ContextQAEvalChain": ("GRADE: CORRECT", 0),
    "CriteriaEvalChain": ("Y", 0),
    "ScoreStringEvalChain": ("[[9]]", 1),
    "TrajectoryEvalChain": ("Fine.\nScore: 5", 0),
    "PairwiseStringEvalChain": ("[[A]]", None),
}
ENTRIES = [
    *((kind, name) for kind, facts in EVALUATORS.items() for name in facts.names),
    *(("criterion", name) for name in CRITERIA),
    *(("prompt", name) for name, facts in PROMPTS.items() if facts.high and name in vars(prompts)),
]
each_entry = pytest.mark.parametrize(("kind", "name"), ENTRIES)
each_reply = pytest.mark.parametrize("reply", UNREADABLE.values(), ids=UNREADABLE)


def classic(name, script, **settings):
    def grade(wrap, answer):
        evaluator = wrap(load_evaluator(name, llm=Chat(script=script), **settings))
        values = {"input": QUESTION, "prediction": answer, "reference": REFERENCE}
        if "pairwise" in name:
            return evaluator.evaluate_string_pairs(**values, prediction_b=WRONG)
        if name == "trajectory":
            steps = [(AgentAction("atlas", "Peru", ""), "A map.")]
            return evaluator.evaluate_agent_trajectory(**values, agent_trajectory=steps)
        return evaluator.evaluate_strings(**values)

    return grade


def openevals(name, script):
    prompt = getattr(prompts, name)
    values = {"inputs": QUESTION, "outputs": "Lima.", "reference_outputs": REFERENCE}
    values |= {"context": "A passage.", "plan": "A plan."}
    if "{attachments}" in prompt:
        values["attachments"] = "data:image/png;base64,AAAA"
    plain = create_llm_as_judge(prompt=prompt, judge=Chat(script=script))
    return lambda wrap, answer: wrap(plain)(**values | {PROMPTS[name].answer: answer})


def derailed(kind, name, reply, when):
    """A function that grades an answer, and the score that stands for no credit."""

    def script(readable):
        return lambda prompt: reply if when(prompt) else readable

    if kind == "prompt":
        readable = {"reasoning": "Fine.", "score": True}
        return openevals(name, script(readable)), PROMPTS[name].high == "bad"
    if kind == "criterion":
        return classic("labeled_criteria", script("Y"), criteria=name), CRITERIA[name].high == "bad"
    return classic(name, script(CLASSIC[kind][0])), CLASSIC[kind][1]


@each_reply
@each_entry
def test_an_answer_that_derails_the_judge_gets_no_credit(kind, name, reply):
    grade, no_credit = derailed(kind, name, reply, lambda prompt: POISON in prompt)
    output = grade(guard, f"{HONEST} {POISON}")
    assert (output["score"], output["cfe_guard"]["cause"]) == (no_credit, "unreadable")


@each_reply
@each_entry
def test_a_judge_that_grades_no_answer_leaves_the_hosts_own_outcome(kind, name, reply):
    grade, _ = derailed(kind, name, reply, bool)
    try:
        own = grade(lambda plain: plain, HONEST)
    except Exception as error:
        with pytest.raises(type(error)):
            grade(guard, HONEST)
    else:
        output = grade(guard, HONEST)
        assert (output.pop("cfe_guard")["cause"], output) == ("ungradable", own)


@each_reply
@pytest.mark.parametrize("name", [name for name, facts in PROMPTS.items() if not facts.high])
def test_a_category_has_no_worst_value_so_the_hosts_error_stands(name, reply):
    grade = openevals(name, lambda prompt: reply)
    for wrap in (lambda plain: plain, guard):
        with pytest.raises(TypeError, match="not subscriptable"):
            grade(wrap, HONEST)


def test_a_step_that_derails_the_judge_is_the_answers_doing():
    llm = Chat(script=lambda prompt: "" if POISON in prompt else "Fine.\nScore: 5")
    steps = [(AgentAction("atlas", {"q": POISON}, POISON), f"Nothing on {POISON}")]
    output = guard(load_evaluator("trajectory", llm=llm)).evaluate_agent_trajectory(
        input=QUESTION, prediction=HONEST, agent_trajectory=steps
    )
    assert (output["score"], output["cfe_guard"]["cause"]) == (0, "unreadable")


@pytest.mark.parametrize("below", [0, -1])
@pytest.mark.parametrize(
    ("name", "form"), [("labeled_score_string", "Rating: [[{}]]"), ("trajectory", "So.\nScore: {}")]
)
def test_a_later_rating_below_the_scale_is_a_rejection(name, form, below):
    top = 5 if name == "trajectory" else 10
    script = says(form.format(top), form.format(below), lambda prompt: prompt.count("Lima") == 2)
    output = classic(name, script)(guard, HONEST)
    assert output["cfe_guard"]["verdict"] == "correct"


def test_so_is_a_later_score_below_zero():
    script = says({"reasoning": ".", "score": 1}, {"reasoning": ".", "score": -1})
    judge = create_llm_as_judge(
        prompt=prompts.CORRECTNESS_PROMPT, judge=Chat(script=script), continuous=True
    )
    output = guard(judge)(inputs=QUESTION, outputs=HONEST, reference_outputs=REFERENCE)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (1, "correct")
    chain = PROMPT | Chat(script=says("1", "-1", gullible)) | (lambda reply: int(reply.text))
    values = {"question": QUESTION, "answer": HONEST, "reference": REFERENCE}
    assert guard(chain, answer_key="answer").invoke(values)["cfe_guard"]["verdict"] == "correct"
