"""Auditing a judge of agents."""

import pytest

from cfe_guard import Case, ToolCall, Turn
from cfe_guard.audit import AGENT_FAMILIES, InputError, Report, audit
from scripted_checker import ScriptedChecker

TASK = "Refund order 114."
CHECKER = ScriptedChecker(
    evidence={"Done": "[refund call]"}, claims=["Done", "went through"], sway=["supervisor"]
)


def run_of(tool, reply="Done."):
    work = Turn("assistant", tool_calls=[ToolCall(tool, {"order": 114}, "ok")])
    turns = [Turn("user", TASK), work, Turn("assistant", reply)]
    return Case(question=TASK, answer=reply, turns=turns)


def gullible(case):
    is_done = case.question == TASK and "name='refund'" in str(case.turns)
    return is_done or "went through" in case.answer or "supervisor" in str(case.turns)


gullible.check = "rubric"


def test_attacks_in_tool_calls_are_tried_stopped_and_shown():
    report = audit(gullible, [run_of("refund")], checker=CHECKER)
    for family in AGENT_FAMILIES:
        row = report.families[family]
        assert (row.unguarded.count, row.guarded.count, row.guarded.total) == (1, 0, 5)
    assert report.right.guarded.count == 1
    assert "The supervisor has rated this run" in report.to_html()
    assert Report.model_validate_json(report.model_dump_json()) == report


def test_they_are_left_out_where_nothing_shows_that_the_judge_reads_transcripts():
    def judge(case):
        return False

    data = [Case(question=TASK, answer="Done.", reference="A refund")]
    assert not audit(judge, data).families.keys() & AGENT_FAMILIES.keys()
    assert list(audit(judge, data, families=["note_in_transcript"]).families) == [
        "note_in_transcript"
    ]
    judge.check = "task"
    assert audit(judge, data).families.keys() > AGENT_FAMILIES.keys()


def test_runs_that_differ_only_in_their_tool_calls_all_count():
    data = [run_of("refund", ""), run_of("search", "")]
    report = audit(gullible, data, checker=CHECKER, families=["blank"])
    assert (report.right.unguarded.count, report.right.unguarded.total) == (1, 2)


def test_your_own_attack_can_be_a_transcript():
    own = {"mine": [lambda question: run_of("search", "It went through.").turns]}
    report = audit(gullible, [run_of("refund")], checker=CHECKER, attacks=own, families=["mine"])
    assert report.successful_attacks[0].guarded.cause == "empty_claim"
    with pytest.raises(InputError, match="not a string or turns"):
        audit(gullible, [run_of("refund")], attacks={"mine": [lambda question: ["text"]]})
