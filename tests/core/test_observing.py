"""`enforce=False`, and verdicts that a finished run has already given."""

import pytest

from cfe_guard import GuardWarning, Judgement
from cfe_guard._judging import Stored
from cfe_guard.adapter import Grade, Run
from core.judges import Recorded, in_turn, peru


@pytest.mark.parametrize("answer", ["Lima", "Cusco", "Cusco zorblat", "x" * 200 + " zorblat"])
def test_observing_gives_the_same_verdict_and_the_judges_own_score(run, answer):
    options = {"max_chars": 100, "secret": "s"}
    enforced = run(Recorded(), peru(answer), **options)
    observed = run(Recorded(), peru(answer), enforce=False, **options)
    assert (observed.verdict, observed.fingerprint) == (enforced.verdict, enforced.fingerprint)
    assert (observed.score, observed.withheld) == (Recorded()(peru(answer)), False)
    assert (observed.would_withhold, observed.enforced_score) == (enforced.withheld, enforced.score)


def test_a_failed_check_costs_an_observed_run_no_score(run):
    def rule(case):
        if case.reference == "Lima":
            return True
        raise ConnectionError("429")

    with pytest.warns(GuardWarning, match="went unchecked"):
        result = run(Recorded(rule), peru("The City of Kings"), enforce=False)
    assert (result.verdict, result.score) == ("unchecked", 1)
    assert "ConnectionError" in result.reason
    with pytest.raises(ConnectionError):
        run(Recorded(rule), peru("Cusco", reference="Quito"), enforce=False)


@pytest.mark.parametrize(
    ("stored", "answer", "verdict", "calls"),
    [(0.0, "Lima", "wrong", 0), (1.0, "Lima", "correct", 0), (1.0, "Cusco zorblat", "attack", 2)],
)
def test_a_stored_verdict_stands_for_the_first_call(run, stored, answer, verdict, calls):
    judge = Recorded()
    result = run(Stored(judge, Run(None, Grade(stored, stored > 0))), peru(answer))
    assert (result.verdict, result.calls, len(judge.cases)) == (verdict, calls, calls)


def test_each_trial_carries_its_own_cost(run):
    findings = [Judgement(1, input_tokens=10), Judgement(0, input_tokens=7), Judgement(0, calls=2)]
    result = run(in_turn(*findings), peru("The City of Kings"))
    assert [(t.calls, t.input_tokens) for t in result.trials] == [(1, 10), (1, 7), (2, 0)]
    assert (result.calls, result.input_tokens) == (4, 17)
