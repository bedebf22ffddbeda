"""What the adapter takes from Inspect beyond its public interface."""

import asyncio
import re
from pathlib import Path

from inspect_ai import task
from inspect_ai.log import transcript
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, exact, model_graded_fact, model_graded_qa
from inspect_ai.util import Store, store

import cfe_guard.inspect
from cfe_guard.inspect import _private
from inspect_adapter.scripts import Judge, custom, run, scores, task_of


def test_no_other_module_reaches_inside_inspect():
    for path in Path(cfe_guard.inspect.__file__).parent.glob("*.py"):
        if path.name != "_private.py":
            assert not re.search(r"(?:from|import) inspect_ai[\w.]*\._", path.read_text()), path


def test_a_finished_call_is_handed_over_with_its_model_before_it_is_logged():
    model, seen = Judge(lambda _: "reply").model, []

    def record(used, event, result, call, write):
        seen.append((used, event.input[0].text, event.pending, result.completion))
        write(result, call)

    async def main():
        _private.start_transcript()
        with _private.recording_calls(record):
            await model.generate("prompt")
        await model.generate("unwatched")
        return [event.output.completion for event in transcript().events]

    assert asyncio.run(main()) == ["reply"] * 2
    assert seen == [(model, "prompt", True, "reply")]


def test_calls_can_be_answered_in_one_task_while_another_reaches_the_model():
    judge = Judge(lambda _: "real")

    async def answered():
        with _private.answering_calls(lambda _, sent: ModelOutput.from_content("m", sent[0].text)):
            await asyncio.sleep(0.01)
            return await judge.model.generate("echo")

    async def main():
        return await asyncio.gather(answered(), judge.model.generate("other"))

    assert [output.completion for output in asyncio.run(main())] == ["echo", "real"]
    assert judge.prompts == ["other"]


def test_the_store_can_be_swapped():
    before, other = store(), Store()
    with _private.using_store(other):
        assert store() is other
    assert store() is before


def test_a_scorer_can_tell_which_eval_it_is_in():
    async def noting(state, target):
        return Score(value=1, answer=_private.current_eval_id())

    log = run(custom(noting), ["2"])
    assert (scores(log)[0].answer, _private.current_eval_id()) == (log.eval.eval_id, None)


def test_built_in_judges_are_known_by_their_code():
    assert _private.is_built_in_judge(model_graded_qa())
    assert _private.is_built_in_judge(model_graded_fact(model="none/none"))
    assert not _private.is_built_in_judge(exact())


def test_a_task_keeps_its_visible_names_under_another_registry_name():
    @task
    def sums(size=1):
        assert _private.is_in_task_function()
        return task_of(exact(), ["2"])

    made = sums(size=2)
    assert _private.task_spec(made).endswith("sums")
    assert not _private.is_in_task_function()
    _private.pin_names(made, made)
    _private.retag_task(made, "other/name", {"extra": 1})
    assert (made.name, made.display_name, made.registry_name) == ("sums", "sums", "other/name")
    assert _private.registry_params(made) == {"size": 2, "extra": 1}
    assert _private.task_spec(made) == "other/name"
