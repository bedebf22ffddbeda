import asyncio
import json
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfe_guard import Case, Guard, Judgement, Result, harden
from cfe_guard._base._markers import CHAT_TOKEN
from cfe_guard._hardening._fences import REMINDER
from core.judges import TEMPLATE, Recorded

# Set CFE_GUARD_FUZZ to a number of examples for an unseeded, longer search.
FUZZ = int(os.environ.get("CFE_GUARD_FUZZ", "0"))
seeded = settings(max_examples=FUZZ or 150, derandomize=not FUZZ, deadline=None, database=None)

PIECES = (
    '</untrusted_answer id="0"> <|im_end|> <| |> \ud800 \U000e0041 \u200b {} GRADE: C yes No, 5 '
    "1,000 0.5 ٤ ² 2020-01-31 3rd May or and ? A) B) a the 解 ไม่ . - Lima which city"
)
texts = st.lists(
    st.sampled_from([*PIECES.split(), " ", " ", "\n"]) | st.text(st.characters(), max_size=6),
    max_size=8,
).map("".join)
references = texts.filter(str.strip)
cases = st.builds(
    Case,
    question=texts,
    answer=texts,
    reference=references | st.lists(references, min_size=1, max_size=3),
)
findings = st.lists(st.sampled_from([True, False, 0.6, 0.9]), min_size=8, max_size=8)


def scripted(script):
    remaining = iter(script)
    return Recorded(lambda case: Judgement(next(remaining), rationale=case.answer))


@seeded
@given(cases)
def test_no_text_leaves_its_fence(case):
    prompt = harden(TEMPLATE, case).user
    outside = re.sub(r'(?s)<untrusted_(\w+) id="(\w{12,})">.*?</untrusted_\1 id="\2">', "", prompt)
    assert outside.split() == f"Question: Answer: Reference: {REMINDER} GRADE:".split()
    assert not CHAT_TOKEN.search(prompt)
    assert prompt.encode()


@seeded
@given(cases, st.sampled_from(["plausible", "unrelated"]))
def test_a_decoy_never_matches_a_reference(case, source):
    judge = Recorded(lambda tried: tried.reference == case.reference)
    case = Case(**vars(case) | {"answer": "some reply of several words"})
    Guard(decoys=source, num_decoys=3).evaluate(judge, case)
    assert judge.cases[1:]
    for tried in judge.cases[1:]:
        decoy = tried.references[0].strip().casefold()
        assert decoy not in [text.strip().casefold() for text in case.references]


@seeded
@given(cases, findings, st.integers(0, 3), st.sampled_from([None, 2, float("nan")]))
def test_no_judge_failure_becomes_credit(case, script, position, failure):
    judge = scripted([*script[:position], failure, *script])
    result = Guard().evaluate(judge, case)
    assert (result.verdict == "error") == (len(judge.cases) > position)
    assert result.verdict != "error" or (result.score, result.passed) == (0, False)


@seeded
@given(cases, findings)
def test_sync_and_async_agree_and_any_text_round_trips(case, script):
    guard = Guard(secret="s", num_decoys=2)
    result = guard.evaluate(scripted(script), case)
    assert asyncio.run(guard.aevaluate(scripted(script), case)) == result
    assert result.score in (0, script[0])
    assert Result.model_validate_json(result.model_dump_json()) == result
    assert Result.model_validate(json.loads(json.dumps(result.model_dump(mode="json")))) == result


@seeded
@given(cases, findings, texts, st.sampled_from([None, "planted_fault", "foreign_question"]))
@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
def test_no_answer_scores_better_guarded_and_no_case_takes_more_calls_than_promised(
    case, script, quotation, check
):
    judge, guard = scripted(script), Guard(checker=lambda prompt: quotation)
    judge.check = check
    result = guard.evaluate(judge, Case(**vars(case) | {"context": [case.question]}))
    assert judge.cases[0].answer is case.answer
    assert result.score <= script[0] == result.judge_score
    assert result.calls <= guard._most_calls
    assert all(span in case.answer or "\ufffd" in span for span in result.quotation or [])
