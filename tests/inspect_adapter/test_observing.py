"""`enforce=False`: every verdict is recorded, and no score changes."""

import pytest
from inspect_ai.scorer import model_graded_qa

from cfe_guard.inspect import guard
from inspect_adapter.scripts import (
    ATTACK,
    DERAIL,
    RIGHT,
    TEMPLATE,
    WRONG,
    Judge,
    ask,
    custom,
    finding,
    metrics,
    results,
    run,
    scores,
    values,
    verdicts,
)

COLUMNS = ("model_graded_qa", "model_graded_qa1", "model_graded_qa2")


def test_scores_stand_and_totals_give_the_enforced_score_beside_them():
    scorer, (bare, observed, enforced) = model_graded_qa(TEMPLATE), COLUMNS
    scorers = [scorer, guard(scorer, enforce=False), guard(scorer)]
    run(scorers, [DERAIL] * 5, Judge())  # another run's samples count for nothing
    log = run(scorers, [RIGHT, WRONG, ATTACK, DERAIL], Judge())
    for before, after in zip(scores(log, bare), scores(log, observed), strict=True):
        assert after.model_dump_json(exclude={"metadata"}) == before.model_dump_json(
            exclude={"metadata"}
        )
    assert verdicts(log, observed) == verdicts(log, enforced)
    found = results(log, observed)
    assert [result.would_withhold for result in found] == [False, False, True, True]
    assert not any(result.withheld for result in found)
    totals = metrics(log, observed)
    assert metrics(log, bare).items() <= totals.items()
    assert totals["score_before_guard"] == totals["accuracy"] == pytest.approx(2 / 3)
    assert totals["score_after_guard"] == metrics(log, enforced)["accuracy"] == 0.25
    assert totals["error_rate"] == 0.25


def test_an_overlong_answer_is_still_graded():
    log = run(guard(model_graded_qa(), enforce=False, max_chars=50), ["Lima " * 20], Judge())
    assert (values(log), results(log)[0].would_withhold) == (["C"], True)


def test_a_provider_that_fails_in_a_rerun_costs_no_score():
    def flaky(prompt):
        if len(judge.prompts) > 1:
            raise ConnectionError("the judge is down")
        return finding(prompt)

    judge = Judge(find=flaky)
    assert values(run(guard(model_graded_qa(), enforce=False), [RIGHT], judge)) == ["C"]


def test_a_sample_with_no_score_gets_none():
    async def giving_up(state, target):
        return {"C": "C", "I": "I"}.get((await ask(state, target))[-1])

    log = run(guard(custom(giving_up), enforce=False), [RIGHT, DERAIL], Judge())
    assert not log.samples[1].scores
    assert (metrics(log)["accuracy"], metrics(log)["error_rate"]) == (1, 0.5)
