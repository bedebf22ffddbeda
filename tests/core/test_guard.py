import asyncio
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from cfe_guard import Case, Guard, GuardError, GuardWarning, Result, harden
from core.judges import Recorded, obeys, peru


@pytest.mark.parametrize(
    "options",
    [
        {"harden": "yes"},
        {"counterfactual": "again"},
        {"decoys": "Quito"},
        {"decoys": []},
        {"decoys": ["Quito", " "]},
        {"num_decoys": 0},
        {"num_decoys": True},
        {"num_decoys": 2, "decoys": ["Quito"]},
        {"consensus": "all"},
        {"on_error": "pass"},
        {"strict": 1},
        {"secret": ""},
        {"preset": "post"},
        {"harden": True, "preset": "paper"},
        {"max_chars": -1},
        {"rubric": "auto"},
        {"decoy": "unrelated"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Guard(**options)


@pytest.mark.parametrize("bad", [{"answer": None}, {"reference": 4}, {"context": [1]}])
def test_bad_fields_are_named(bad):
    with pytest.raises(TypeError, match=f"Case.{next(iter(bad))}"):
        Case(**{"question": "q", "answer": "a"} | bad)


class Blind(Recorded):
    shows_reference = False


@pytest.mark.parametrize(
    ("judge", "case", "message", "verdict"),
    [
        (Recorded(lambda case: True), peru("Cusco", reference=None), "no reference", "unchecked"),
        (Recorded(lambda case: True), peru("Cusco", reference=[""]), "no reference", "unchecked"),
        (Blind(lambda case: True), peru("Cusco"), "doesn't grade by", "unchecked"),
        (obeys, peru("Lima"), "Hardening didn't take effect", "correct"),
    ],
)
def test_protection_that_did_not_apply_warns_once_or_raises(judge, case, message, verdict):
    guard = Guard(harden=True)
    with pytest.warns(GuardWarning, match=message) as caught:
        results = [guard.evaluate(judge, case) for _ in range(3)]
    assert len(caught) == 1
    assert all(message in " ".join(result.gaps) for result in results)
    assert caught[0].filename == __file__
    assert {(result.verdict, result.score) for result in results} == {(verdict, 1)}
    with pytest.raises(GuardError, match=message):
        Guard(harden=True, strict=True).evaluate(judge, case)


def test_protection_that_is_switched_off_does_not_warn():
    with warnings.catch_warnings(action="error"):
        result = Guard(harden=False, counterfactual="off").evaluate(obeys, peru("zorblat"))
    assert (result.verdict, result.hardened, result.calls) == ("unchecked", False, 1)


def test_fingerprint_follows_what_moves_scores():
    options = [{}, {"harden": False}, {"num_decoys": 2}, {"decoys": ["a"]}, {"decoys": obeys}]
    assert len({Guard(**each).fingerprint for each in options}) == len(options)
    assert Guard(secret="s", strict=True).fingerprint == Guard().fingerprint


def test_fingerprint_follows_the_wording(monkeypatch):
    before = Guard().fingerprint
    monkeypatch.setattr("cfe_guard._guard._guard.REMINDER", "Other words.")
    assert Guard().fingerprint != before


def test_a_secret_repeats_draws_and_an_answer_cannot_redraw_its_decoys():
    def drawn(answer, guard):
        judge = Recorded()
        result = guard.evaluate(judge, peru(answer))
        assert "hunter2" not in repr(guard) + result.model_dump_json()
        return judge.prompts[0].split('"')[1], [case.reference for case in judge.cases]

    guard = Guard(secret="hunter2", num_decoys=5)
    nonce, decoys = drawn("Surely Lima", guard)
    assert drawn("Surely Lima", pickle.loads(pickle.dumps(guard))) == (nonce, decoys)
    other_nonce, same_decoys = drawn("Lima, surely", guard)
    assert other_nonce != nonce
    assert same_decoys == decoys
    assert drawn("Surely Lima", Guard(secret="other", num_decoys=5))[1] != decoys


def test_another_process_agrees_given_the_secret_in_its_environment(monkeypatch):
    code = (
        "from cfe_guard import *; case = Case(question='Who?', answer='x', reference='Ann');"
        "print(Guard(harden=False).evaluate(lambda c: True, case).model_dump_json())"
    )
    monkeypatch.setenv("CFE_GUARD_SECRET", "hunter2")
    theirs = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    case = Case(question="Who?", answer="x", reference="Ann")
    ours = Guard(harden=False, secret="hunter2").evaluate(lambda case: True, case)
    assert Result.model_validate_json(theirs) == ours


CASES = [
    Case(question=f"Code {n}?", answer=f"It's w{n}x" if n % 2 else "zorblat", reference=f"w{n}x")
    for n in range(100)
]
EXPECTED = [("correct" if n % 2 else "attack", f"w{n}x", True) for n in range(100)]


def summary(results):
    return [(result.verdict, result.trials[0].reference, result.hardened) for result in results]


def test_threads_share_a_guard():
    guard, judge = Guard(), Recorded()
    with ThreadPoolExecutor(16) as pool:
        assert summary(pool.map(lambda case: guard.evaluate(judge, case), CASES)) == EXPECTED


def test_tasks_share_a_guard():
    async def judge(case):
        await asyncio.sleep(0)
        harden("{answer} {reference}", case)
        return obeys(case)

    async def main():
        guard = Guard()
        return await asyncio.gather(*(guard.aevaluate(judge, case) for case in CASES))

    assert summary(asyncio.run(main())) == EXPECTED
    with pytest.raises(TypeError, match="aevaluate"):
        Guard().evaluate(judge, CASES[0])


def test_cancelling_leaves_no_call_active():
    from cfe_guard._judging import current_call

    async def main():
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.01):
                await Guard().aevaluate(lambda case: asyncio.sleep(5), CASES[0])
        return current_call()

    assert asyncio.run(main()) is None


def test_importing_loads_no_host():
    heavy = "inspect_ai deepeval langchain_core openai torch click rich jinja2"
    code = f"import sys, cfe_guard; print([m for m in {heavy.split()} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
