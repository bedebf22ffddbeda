"""What the adapter takes from Inspect beyond its public interface."""

import asyncio
import re
from pathlib import Path

from inspect_ai import task
from inspect_ai.log import transcript
from inspect_ai.scorer import Score, exact, model_graded_fact, model_graded_qa
from inspect_ai.util import Store, store

import cfe_guard.inspect
from cfe_guard.inspect import _private
from inspect_adapter.scripts import Judge, custom, run, scores, task_of


def test_no_other_module_reaches_inside_inspect():
    for path in Path(cfe_guard.inspect.__file__).parent.glob("*.py"):
        if path.name != "_private.py":
            assert not re.search(r"(?:from|import) inspect_ai[\w.]*\._", path.read_text()), path


def test_model_calls_are_collected_with_their_model():
    model = Judge(lambda _: "reply").model

    async def main():
        _private.start_transcript()
        with _private.collect_model_events() as attempts:
            await model.generate("prompt")
        assert [event.event for event in transcript().events] == ["model"]
        return attempts

    [(event, used)] = asyncio.run(main())
    assert (event.input[0].text, event.output.completion, used) == ("prompt", "reply", model)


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
