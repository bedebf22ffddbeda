"""What the adapters share."""

import asyncio
import json
import threading
from contextvars import ContextVar, copy_context
from dataclasses import replace
from types import SimpleNamespace

import pydantic
import pytest

from cfe_guard import Case, Guard, harden
from cfe_guard._hardening import without_hardening
from cfe_guard._kit import (
    Changes,
    OnLoop,
    Releases,
    ReplyFormat,
    Setup,
    Traffic,
    as_reference,
    entry_at,
    with_entry,
)
from cfe_guard._replies import reply_in
from cfe_guard._types import UNSET, Step
from cfe_guard.adapter import Call, Grade, Judge, Reply, Run, Scale, Traits

CASE = Case(question="What is the capital of Peru?", answer="First.\nLima.", reference="Lima")


def changes(step=Step.DECOY, old=CASE, **fields):
    return Changes(Call(replace(old, **fields), old, step))


def test_guarding_again_keeps_what_is_not_given():
    first = Setup({"passed": "C", "reference_key": "gold", "harden": True, "num_decoys": 2})
    second = Setup({"passed": None, "fail_value": 0, "harden": None}, first)
    assert (second.passed, second.fail_value, second.keys) == ("C", 0, {"reference": "gold"})
    assert second.options == {"harden": None, "num_decoys": 2}
    assert first.fail_value is None


def test_another_hosts_option_is_unknown():
    with pytest.raises(TypeError, match="Unknown option 'answer_key'"):
        Setup({"answer_key": "text"})


def test_a_record_names_what_it_cannot_hold():
    record = Setup({"secret": "hush", "passed": bool, "num_decoys": 2}).record()
    assert "hush" not in json.dumps(record)
    record = Setup({"passed": "C"}).record(record)
    assert (record["options"], record["unlogged"]) == ({"num_decoys": 2, "passed": "C"}, ["secret"])
    with pytest.raises(ValueError, match="had secret"):
        Setup.recorded(record, {})
    assert Setup.recorded(record, {"secret": "hush"}) == record["options"] | {"secret": "hush"}


def test_a_record_of_format_1_was_hardened():
    record = {"schema_version": 1, "options": {}, "unlogged": []}
    assert Setup.recorded(record, {}) == {"harden": True}
    with pytest.raises(ValueError, match="upgrade"):
        Setup.recorded(record | {"schema_version": 99}, {})


def test_a_change_reaches_copies():
    changed = changes(question="Why?", reference="Quito")
    assert ("question" in changed, "answer" in changed) == (True, False)
    texts = [f"Q: {CASE.question}", "Lima", "Lima beans"]
    assert list(map(changed.in_copy, texts)) == ["Q: Why?", "Quito", "Lima beans"]


def test_a_change_reaches_pieces():
    pieces = ["First.", "Lima."]
    planted = changes(answer=f"{CASE.answer} It is red.")
    assert planted.in_pieces("answer", pieces) == ["First.", "Lima. It is red."]
    assert changes(reference="Quito").in_pieces("reference", pieces) == ["Quito", "Quito"]


@pytest.mark.parametrize("written", [str, json.dumps])
def test_hardening_comes_out_again(written):
    bare = without_hardening(written(str(harden("({answer})", answer="Lima"))))
    assert bare.replace("\\n", "").strip('"\n') == "(Lima)"


def test_a_providers_response_is_read():
    choice = SimpleNamespace(message=SimpleNamespace(content="yes"), finish_reason="length")
    usage = SimpleNamespace(prompt_tokens=7, completion_tokens=1)
    whole = Reply("yes", input_tokens=7, output_tokens=1, stop_reason="length")
    assert reply_in(SimpleNamespace(choices=[choice], usage=usage)) == whole
    assert reply_in(SimpleNamespace(stop_reason="refusal"), "no") == Reply(
        "no", stop_reason="refusal"
    )


def test_an_async_evaluator_runs_on_one_loop_in_its_own_context():
    name, seen = ContextVar("name"), set()
    (context := copy_context()).run(name.set, "own")

    class Async(Judge):
        traits = Traits()

        async def run(self, call):
            seen.add((threading.current_thread().name, name.get()))
            return Run(None, Grade(0.0, passed=False))

    judge = OnLoop(Async(), context.copy)
    results = Guard().evaluate(judge, CASE), asyncio.run(Guard().aevaluate(judge, CASE))
    assert ([result.verdict for result in results], seen) == (["wrong"] * 2, {("cfe-guard", "own")})


def test_a_path_reaches_into_dicts_and_changes_only_a_copy():
    held = {"gold": {"text": "Lima", "id": 3}, "a.b": 1}
    assert [entry_at(held, path) for path in ("gold.text", "a.b", "gold.text.x")] == [
        "Lima",
        1,
        UNSET,
    ]
    assert with_entry(held, "gold.text", "Quito")["gold"] == {"text": "Quito", "id": 3}
    assert with_entry(held, "a.b", 2)["a.b"] == 2
    assert held == {"gold": {"text": "Lima", "id": 3}, "a.b": 1}
    with pytest.raises(TypeError, match="gold must hold text"):
        as_reference(held["gold"], "gold")


@pytest.mark.parametrize(
    ("installed", "is_read"), [("1.2.0", True), ("1.10.3", True), ("1.3.0", False), ("", True)]
)
def test_a_release_is_compared_by_number(installed, is_read):
    releases = Releases("pydantic", ["1.2.0", "1.9.0 to 1.11.0"])
    assert releases.installed == pydantic.VERSION
    releases.installed = installed
    assert (not releases.why_unread) is is_read


def test_a_retry_is_one_call_and_leaves_no_failure():
    traffic = Traffic()
    traffic.add("prompt", ConnectionError())
    assert not traffic.explains(KeyError("score"), is_first=True)
    traffic.add("prompt", Reply("{}"))
    assert traffic.explains(KeyError("score"), is_first=True)
    assert not traffic.explains(ConnectionError(), is_first=True)
    assert Run(None, Grade(0.0, passed=False), traffic.exchanges).cost.calls == 1


@pytest.mark.parametrize(
    ("hosts", "reply", "is_first", "counts"),
    [
        ("C", "GRADE: C", True, 1.0),
        ("C", "GRADE: I", True, None),
        ("I", "GRADE: C", True, 0.0),
        ("C", "GRADE: I", False, 0.0),
        ("I", "GRADE: C", False, 1.0),
    ],
)
def test_a_second_reading_never_raises_the_first_score(hosts, reply, is_first, counts):
    scale, traffic = Scale(grades={"C": 1, "I": 0}), Traffic()
    traffic.add("prompt", Reply(reply))
    letters = ReplyFormat(verdicts={"C": "C", "I": "I"}, cue="GRADE:")
    found = letters.confirmed(scale.read(hosts), traffic, scale, "Lima", is_first=is_first)
    assert getattr(found, "score", None) == counts
